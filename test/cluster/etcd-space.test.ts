import { noop } from "cockatiel";
import { Etcd3 } from "etcd3";
import { expect, onTestFinished, test } from "vitest";
import { compactionPoint } from "../../cluster/etcd/compaction.ts";
import { until } from "../support/cli.ts";
import { connect, give, joinMaster, joinWorker, ownEtcd } from "./nodes.ts";

const PATIENT = { masterTtlMs: 20_000, workerTtlMs: 20_000, callTimeoutMs: 10_000 };

async function start(settings = {}, etcdOptions = {}) {
  const etcd = await ownEtcd(etcdOptions);
  // Its circuit breaker would open at the refusals of a full etcd.
  const client = new Etcd3({ hosts: etcd.endpoints, faultHandling: { host: () => noop, global: noop } });
  onTestFinished(() => client.close());
  const cluster = connect(etcd, { ...PATIENT, ...settings });
  const worker = joinWorker(cluster, "w");
  const term = await joinMaster(cluster, "m").elected();
  await worker.listed();
  const revision = async () => Number((await client.maintenance.status()).header.revision);
  const isKept = (at) => client.kv.range({ key: Buffer.from("/any"), revision: at }).then(Boolean, () => false);
  return { etcd, client, cluster, worker, term, revision, isKept };
}

test("loads add no revision, and the leader compacts what assignments leave behind", async () => {
  const { cluster, worker, term, revision, isKept } = await start({ reportIntervalMs: 10, compactionIntervalMs: 20 });
  const idle = await revision();
  for (const count of [1, 2, 3]) {
    worker.load.requestsInFlight = count;
    await until(async () => (await cluster.view()).workers[0].load?.requestsInFlight === count);
  }
  expect(await revision()).toBe(idle);

  for (const runId of [1, 2, 3]) await term.assign(give("w", runId));
  await until(async () => !(await isKept(idle + 2)));
  await term.assign(give("w", 4));
  await worker.holds(4);
  expect(cluster.lines.filter((line) => !line.startsWith("info"))).toEqual([]);
});

test.each(["/app/key", "/registry/key"])("the history of an etcd that also has %s is left alone", async (key) => {
  const etcd = await ownEtcd();
  const client = new Etcd3({ hosts: etcd.endpoints });
  onTestFinished(() => client.close());
  const { header } = await client.put(key).value("old");
  await client.put(key).value("new");
  await joinMaster(connect(etcd, { ...PATIENT, compactionIntervalMs: 1 }), "m").elected();
  await new Promise((resolve) => setTimeout(resolve, 400));
  expect(await client.get(key).revision(header.revision).string()).toBe("old");
});

test.each([
  ["our own, but for five minutes", false, 0.01, 0.01, 95],
  ["not a shared one with room", true, 1.9, 1.4, null],
  ["a shared one that is nearly full, but for an hour", true, 1.6, 1.6, 40],
  ["not a shared one whose quota was raised", true, 3, 3, null],
])("compacts %s", (_, shared, fileGb, usedGb, point) => {
  const space = { shared, fileBytes: fileGb * 2 ** 30, usedBytes: usedGb * 2 ** 30 };
  expect(compactionPoint([...Array(101).keys()], space)).toBe(point);
  expect(compactionPoint([1, 2], space)).toBeNull();
});

test("a full etcd is named once and can still be read, and all goes on once its alarm is cleared", async () => {
  const { etcd, client, cluster, worker, term, revision } = await start({}, { quotaBytes: 2 ** 20 });
  const fill = async () => {
    for (let count = 0; count < 2000; count++) await client.put("/other").value(Buffer.alloc(100_000));
  };
  await expect(fill()).rejects.toThrow(/space exceeded/);
  await until(() => cluster.full);
  const assigned = term.assign(give("w", 1));
  const newcomer = connect(etcd, PATIENT);
  const late = joinWorker(newcomer, "late");
  await until(() => newcomer.full);
  expect(await cluster.view()).toMatchObject({ leader: { id: "m" }, workers: [{ id: "w" }] });

  await client.kv.compact({ revision: await revision(), physical: true });
  await client.maintenance.defragment();
  for (const { memberID } of (await client.maintenance.alarm({ action: "Get" })).alarms)
    await client.maintenance.alarm({ action: "Deactivate", memberID, alarm: "Nospace" });
  await Promise.all([assigned, worker.holds(1), late.listed(), until(() => !cluster.full)]);
  expect(cluster.lines.filter((line) => line.includes(etcd.endpoints[0]))).toEqual([
    expect.stringMatching(/^error etcd is full.*alarm disarm/),
    expect.stringMatching(/^info etcd has space again/),
  ]);
});
