import { Etcd3 } from "etcd3";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { type Cluster, ClusterError, DuplicateIdError } from "../../cluster/cluster.ts";
import { inProcessCluster } from "../../cluster/in-process.ts";
import { startEtcd } from "../../scripts/servers/index.mjs";
import { until } from "../support/cli.ts";
import { connect, elapsedMs, give, joinMaster, joinWorker, resource } from "./nodes.ts";

let etcd: Awaited<ReturnType<typeof startEtcd>>;
beforeAll(async () => {
  etcd = await startEtcd();
});
afterAll(() => etcd.stop());

async function emptyEtcd() {
  const client = new Etcd3({ hosts: etcd.endpoints });
  await client.delete().all();
  client.close();
  return connect(etcd, { reportIntervalMs: 30 });
}

describe.each([
  ["in process", async () => inProcessCluster()],
  ["on etcd", emptyEtcd],
])("a cluster %s", (_, open) => {
  let cluster: Cluster;
  beforeEach(async () => {
    cluster = await open();
    onTestFinished(() => cluster.close());
  });

  test("lists its nodes until they leave", async () => {
    const master = joinMaster(cluster, "1");
    const worker = joinWorker(cluster, "1");
    await expect
      .poll(() => cluster.view(), { timeout: 5000 })
      .toEqual({
        leader: master.info,
        masters: [master.info],
        workers: [{ ...worker.info, load: worker.load }],
        assignments: new Map(),
      });
    expect(worker.registration.live).toBe(true);
    await Promise.all([master.registration.close(), worker.registration.close()]);
    expect(worker.registration.live).toBe(false);
    expect(await cluster.view()).toEqual({ leader: null, masters: [], workers: [], assignments: new Map() });
  });

  test("keeps a master's load apart from that of a worker with its id", async () => {
    const worker = joinWorker(cluster, "1");
    const load = { cpu: 0.25, memoryBytes: 7 };
    cluster.joinAsMaster(
      { ...worker.info, processId: "other" },
      async () => {},
      () => load,
    );
    const loads = async () => {
      const { masters, workers } = await cluster.view();
      return [...masters, ...workers].map((node) => node.load);
    };
    await expect.poll(loads, { timeout: 5000 }).toEqual([load, worker.load]);
  });

  test("elects one master, and another at once when that one leaves", async () => {
    const first = joinMaster(cluster, "a");
    const term = await first.elected();
    const second = joinMaster(cluster, "b");
    await until(() => second.registration.live);
    await term.confirm();
    expect(second.terms).toEqual([]);
    expect(await elapsedMs(() => first.registration.close().then(second.elected))).toBeLessThan(900);
    expect(term.signal.aborted).toBe(true);
    expect((await cluster.view()).leader).toEqual(second.info);
  });

  test("elects a master again after it resigns, and its old term writes nothing", async () => {
    const master = joinMaster(cluster, "a");
    const old = await master.elected();
    master.resign();
    await until(() => master.terms.length === 2);
    await expect(old.confirm()).rejects.toThrow(ClusterError);
    await expect(old.assign(give("w", 1))).rejects.toThrow(ClusterError);
    expect((await cluster.view()).assignments.size).toBe(0);
    await master.terms[1].confirm();
  });

  test("tells a worker its own list, and nothing while it has no entry", async () => {
    const term = await joinMaster(cluster, "m").elected();
    await term.assign(give("a/ü", 1));
    const worker = joinWorker(cluster, "a/ü");
    const other = joinWorker(cluster, "a");
    await worker.holds(1);
    await term.assign(give("a/ü", 1, 2));
    await worker.holds(1, 2);
    await term.assign(new Map([["a/ü", null], ...give("a", 9)]));
    await other.holds(9);
    await term.assign(give("a/ü"));
    await worker.holds();
    expect(worker.told).toEqual([[1], [1, 2], []]);
    expect((await cluster.view()).assignments).toEqual(new Map([...give("a/ü"), ...give("a", 9)]));
  });

  test("takes more changes, and more bytes, than one transaction of etcd holds", async () => {
    const term = await joinMaster(cluster, "m").elected();
    const list = (index: number) => [{ ...resource(index), task: "t".repeat(index < 20 ? 250_000 : 1) }];
    const changes = new Map(Array.from({ length: 300 }, (_, index) => [`w${index}`, list(index)]));
    await term.assign(changes);
    expect((await cluster.view()).assignments).toEqual(changes);
    await term.assign(new Map([...changes.keys()].map((id) => [id, null])));
    expect((await cluster.view()).assignments.size).toBe(0);
  });

  test("tells a watcher of nodes and assignments, but not of heartbeats, nor once it has stopped", async () => {
    const term = await joinMaster(cluster, "m").elected();
    const stop = new AbortController();
    let calls = 0;
    cluster.watch(() => calls++, stop.signal);
    await until(() => calls === 1);
    const worker = joinWorker(cluster, "w");
    await until(() => calls === 2);
    await term.assign(give("w", 1));
    await until(() => calls === 3);
    for (const count of [1, 2, 3]) {
      worker.load.requestsInFlight = count;
      await until(async () => (await cluster.view()).workers[0]?.load?.requestsInFlight === count);
    }
    stop.abort();
    await term.assign(give("w", 2));
    await worker.holds(2);
    expect(calls).toBe(3);
  });

  test.each([
    ["worker", joinWorker],
    ["master", joinMaster],
  ])("refuses a %s whose id belongs to a live one", async (_, join) => {
    const first = join(cluster, "twin", "127.0.0.1:7001");
    await until(() => first.registration.live);
    const second = join(cluster, "twin", "127.0.0.1:7002");
    await expect(second.registration.refused).rejects.toThrow(DuplicateIdError);
    await expect(second.registration.refused).rejects.toThrow(/"twin".*127\.0\.0\.1:7001/);
    await second.registration.close();
    const { masters, workers } = await cluster.view();
    expect([...masters, ...workers]).toMatchObject([first.info]);
    expect([first.registration.live, second.registration.live]).toEqual([true, false]);
  });
});
