import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Etcd3 } from "etcd3";
import { expect, onTestFinished, test } from "vitest";
import { ClusterError } from "../../cluster/cluster.ts";
import { until } from "../support/cli.ts";
import { connect, elapsedMs, give, joinMaster, joinWorker, ownEtcd } from "./nodes.ts";

function rawClient(hosts: string[]) {
  const client = new Etcd3({ hosts });
  onTestFinished(() => client.close());
  return client;
}

test("an outage ends the term, is logged once, and mends itself", async () => {
  const etcd = await ownEtcd();
  const cluster = connect(etcd);
  const master = joinMaster(cluster, "m");
  const worker = joinWorker(cluster, "w");
  const term = await master.elected();
  await worker.listed();
  await etcd.kill();
  await expect(cluster.view()).rejects.toThrow(`Cannot reach etcd at ${etcd.endpoints[0]}`);
  await expect(term.assign(give("w", 1))).rejects.toThrow(ClusterError);
  await until(() => !worker.registration.live);
  const late = joinWorker(cluster, "late");
  await etcd.start();
  expect(await elapsedMs(() => Promise.all([master.elected(), worker.listed(), late.listed()]))).toBeLessThan(2500);
  await master.term()!.assign(give("w", 2));
  await worker.holds(2);
  expect(worker.told).toEqual([[2]]);
  expect(cluster.lines.filter((line) => line.includes(etcd.endpoints[0]))).toEqual([
    expect.stringMatching(/^warn Cannot reach etcd/),
    expect.stringMatching(/^info etcd is back/),
  ]);
});

test("after a wipe nodes register again, terms do not overlap, and workers keep their work", async () => {
  const etcd = await ownEtcd();
  const first = joinMaster(connect(etcd), "a");
  const old = await first.elected();
  const second = joinMaster(connect(etcd), "b");
  const cluster = connect(etcd);
  const worker = joinWorker(cluster, "w");
  let calls = 0;
  cluster.watch(() => calls++, new AbortController().signal);
  // Far ahead of the revisions that follow the wipe.
  for (let runId = 1; runId <= 30; runId++) await old.assign(give("w", runId));
  await worker.holds(30);
  await etcd.wipe();
  const term = await until(() => [...first.terms.slice(1), ...second.terms][0]);
  expect(old.signal.aborted).toBe(true);
  expect(await cluster.view()).toMatchObject({ masters: [first.info, second.info], workers: [worker.info] });
  expect(worker.told.at(-1)).toEqual([30]);
  const before = calls;
  await term.assign(give("w", 31));
  await Promise.all([worker.holds(31), until(() => calls > before)]);
});

test("a leader whose key is replaced writes nothing, though its clock says that it leads", async () => {
  const etcd = await ownEtcd();
  const cluster = connect(etcd);
  const master = joinMaster(cluster, "m");
  const term = await master.elected();
  const usurper = JSON.stringify({ token: "other", master: { ...master.info, processId: "other" } });
  const body = JSON.stringify({ key: btoa("/crawler/leader"), value: btoa(usurper) });
  // Blocking keeps the news from the leader, so that only etcd's comparison can stop it.
  execFileSync("curl", ["--silent", "--fail", "--noproxy", "*", "--data", body, `${etcd.endpoints[0]}/v3/kv/put`]);
  expect(term.signal.aborted).toBe(false);
  await expect(term.assign(give("w", 1))).rejects.toThrow(ClusterError);
  expect(term.signal.aborted).toBe(true);
  expect((await cluster.view()).assignments.size).toBe(0);
});

test("a watch that resumes after compaction is as prompt as before", async () => {
  const etcd = await ownEtcd();
  const cluster = connect(etcd, { masterTtlMs: 10_000, workerTtlMs: 10_000 });
  const worker = joinWorker(cluster, "w");
  const term = await joinMaster(cluster, "m").elected();
  await term.assign(give("w", 1));
  await worker.holds(1);
  const client = rawClient(etcd.endpoints);
  await client.put("/other").value("1");
  const { header } = await client.put("/other").value("2");
  await client.kv.compact({ revision: header.revision, physical: true });
  await etcd.kill();
  await etcd.start();
  const tookMs = await elapsedMs(async () => {
    for (let runId = 2; runId < 10; runId++) await term.assign(give("w", runId)).then(() => worker.holds(runId));
  });
  // Polling alone would take a second for each.
  expect(tookMs).toBeLessThan(4000);
});

test.each(["SIGKILL", "SIGSTOP"])("the term outlasts a %s of the member in use, of three", async (signal) => {
  const etcd = await ownEtcd({ members: 3 });
  const cluster = connect(etcd, { masterTtlMs: 5000, workerTtlMs: 5000 });
  const worker = joinWorker(cluster, "w");
  const term = await joinMaster(cluster, "m").elected();
  await etcd.members[0].kill(signal);
  await term.assign(give("w", 1));
  await worker.holds(1);
  await term.confirm();
  expect((await cluster.view()).workers).toMatchObject([worker.info]);
});

test("a hung etcd holds up neither a view nor leaving", async () => {
  const etcd = await ownEtcd();
  const cluster = connect(etcd, { callTimeoutMs: 300 });
  await joinMaster(cluster, "m").elected();
  await etcd.kill("SIGSTOP");
  expect(await elapsedMs(() => expect(cluster.view()).rejects.toThrow(ClusterError))).toBeLessThan(1500);
  expect(await elapsedMs(() => cluster.close())).toBeLessThan(2000);
});

test("works over TLS with a password, also once a restart has voided the token", async () => {
  const etcd = await ownEtcd({ tls: true, password: "sesame" });
  const access = { username: "root", password: "sesame", tls: { ca: readFileSync(etcd.ca) } };
  await expect(connect(etcd, { ...access, password: "wrong" }).view()).rejects.toThrow(/invalid user ID or password/);
  await expect(connect(etcd, { ...access, tls: {} }).view()).rejects.toThrow(/certificate/);
  const cluster = connect(etcd, { ...access, masterTtlMs: 10_000 });
  const worker = joinWorker(cluster, "w");
  const term = await joinMaster(cluster, "m").elected();
  await etcd.kill();
  await etcd.start();
  await term.assign(give("w", 1));
  await worker.holds(1);
  expect(cluster.lines.join()).not.toContain("sesame");
});
