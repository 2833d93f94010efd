// A real cluster: etcd, MariaDB, and masters and workers as processes.
import { writeFileSync } from "node:fs";
import { createConnection } from "mysql2/promise";
import { expect, onTestFinished } from "vitest";
import { freePort, startEtcd, startMariaDb } from "../../scripts/servers/index.mjs";
import { cli, jsonLines, startCli, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

export const KEY = "the-admin-key-of-this-test";
const SLOW = { timeoutMs: 40_000, everyMs: 50 };

export async function startFleet({ config = "", files = {}, mariaDb = {}, secretKey = "" } = {}) {
  const [etcd, db] = await Promise.all([startEtcd(), startMariaDb(mariaDb)]);
  onTestFinished(() => Promise.all([etcd.stop(), db.stop()]).then(() => {}));
  const path = scratch(files);
  const common = `${config}\n[egress]\nallow = ["127.0.0.0/8"]\n[storage]\nsqlURL = "${db.url}crawl"\n[auth]\nadmin_key = "${KEY}"\n${secretKey && `secret_key = "${secretKey}"\n`}[MasterServer]\nRegistryAddress = ${JSON.stringify(etcd.endpoints)}\n`;
  const masters = [];

  async function node(role, id, flags = [], own = "", addresses?) {
    const [http, grpc] = addresses ?? [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    writeFileSync(path(`${id}.toml`), common + own);
    const started = startCli([
      role,
      "--config",
      path(`${id}.toml`),
      "--id",
      id,
      "--http",
      http,
      "--grpc",
      grpc,
      ...flags,
    ]);
    const logs = () => jsonLines(started.output.stderr.slice(0, started.output.stderr.lastIndexOf("\n") + 1));
    return {
      ...started,
      id,
      url: `http://${http}`,
      grpc,
      logs,
      signal: (name) => started.child.kill(name),
      away: false,
      /** Once it has ended: a new process with its id and its addresses. */
      again: () => node(role, id, flags, own, [http, grpc]),
    };
  }

  async function call(method, route, body?, master = masters.find(({ away }) => !away)) {
    const headers = { authorization: `Bearer ${KEY}`, ...(body && { "content-type": "application/json" }) };
    const response = await fetch(master.url + route, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${route}: ${response.status} ${text}`);
    return route.includes("/export") ? jsonLines(text) : JSON.parse(text);
  }
  /** Polls a route until its answer fits; a failed call is just a no. */
  const when = (route, fits) =>
    until(
      () =>
        call("GET", route).then(
          (answer) => fits(answer) && answer,
          () => false,
        ),
      SLOW,
    );

  const fleet = {
    etcd,
    db,
    path,
    masters,
    call,
    when,
    async master(id) {
      masters.push(await node("master", id));
      return masters.at(-1);
    },
    worker: (id, flags = [], own = "") => node("worker", id, flags, own),
    /** Waits for a leader and exactly these workers. */
    formed: (ids) =>
      when(
        "/api/cluster",
        ({ leader, workers }) =>
          leader &&
          workers
            .map(({ id }) => id)
            .sort()
            .join() === ids.toSorted().join(),
      ),
    async leader() {
      const { leader } = await when("/api/cluster", (view) =>
        masters.some(({ id, away }) => id === view.leader && !away),
      );
      return masters.find(({ id }) => id === leader);
    },
    submit: (task) => call("POST", "/api/tasks", task),
    status: (name) => call("GET", `/api/tasks/${name}/status`),
    async succeeded(name) {
      const report = await when(`/api/tasks/${name}/status`, ({ finished_at }) => finished_at);
      expect(report.status).toBe("SUCCEEDED");
      return report;
    },
    items: (name) => call("GET", `/api/tasks/${name}/export?format=jsonl`),
    command: (...args) =>
      cli([...args, "--server", masters.find(({ away }) => !away).url, "--key", KEY], { cwd: path() }),
    async sql(text) {
      const connection = await createConnection(`${db.url}crawl`);
      return connection
        .query(text)
        .then(([rows]) => rows)
        .finally(() => connection.end());
    },
    /** Starts masters m1… and workers w1…, and waits for them all. */
    async populate(masterCount, workerCount) {
      for (let n = 1; n <= masterCount; n += 1) await fleet.master(`m${n}`);
      const workers = await Promise.all(
        Array.from({ length: workerCount }, (_, index) => fleet.worker(`w${index + 1}`)),
      );
      await fleet.formed(workers.map(({ id }) => id));
      await when("/api/cluster", (view) => view.masters.length === masterCount);
      return workers;
    },
  };
  return fleet;
}

export function longestGapMs(log, from, to) {
  const times = [from, ...log.map(({ at }) => at).filter((at) => at > from && at < to), to];
  return Math.round(Math.max(...times.slice(1).map((at, index) => at - times[index])));
}
