import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { startProcess, until } from "../../support/cli.ts";
import { startRelay } from "./relay.ts";

const BUILT = new URL("../../../dist/storage/sql/mysql.js", import.meta.url).href;

/** Locks a row, and freezes: between two statements, or while the server has a long answer to send. */
const HOLDER = `
  const { openMysql } = await import(${JSON.stringify(BUILT)});
  const [options, name] = process.argv.slice(1);
  const db = await openMysql(JSON.parse(options));
  await db.transaction(async (sql) => {
    await sql.run("UPDATE pairs SET amount = 100 WHERE name = ?", [name]);
    const answer = name === "b" && sql.all("SELECT REPEAT('x', 15000000) FROM pairs");
    process.stdout.write("locked");
    process.kill(process.pid, "SIGSTOP");
    await answer;
  }).catch((error) => process.stdout.write(", transient: " + error.transient));
  await db.now();
  await db.close();`;

export function faults(place) {
  const passing = (words = "") => ({
    name: "StoreError",
    transient: true,
    message: expect.stringMatching(`MySQL at 127.0.0.1:${place.server.port}: .*${words}`),
  });

  describe("faults", () => {
    test("a frozen client loses its locks in about 3 s, and idle connections outlast that unnoticed", async () => {
      const [db, idle] = [await place.withPairs(), await place.open({ database: "scratch" })];
      await idle.transaction(() => idle.now());
      const options = JSON.stringify({ ...place.options, database: "scratch" });
      const holders = ["a", "b"].map((name) =>
        startProcess(process.execPath, ["--input-type=module", "-e", HOLDER, options, name]),
      );
      await until(() => holders.every(({ output }) => output.stdout === "locked"));
      const frozenAt = Date.now();
      await db.transaction((sql) => sql.run("UPDATE pairs SET amount = amount + 1 WHERE name IN ('a', 'b')"));
      expect(Date.now() - frozenAt).toBeGreaterThan(1000);
      expect(Date.now() - frozenAt).toBeLessThan(4500);
      for (const { kill } of holders) {
        expect(await kill("SIGCONT")).toMatchObject({ code: 0, stdout: "locked, transient: true" });
      }
      await idle.run("UPDATE pairs SET amount = amount + 1");
      expect(await idle.transaction((sql) => sql.all("SELECT amount FROM pairs"))).toEqual([
        { amount: 2 },
        { amount: 2 },
      ]);
    });

    test("a pooled connection that died in silence is replaced", async () => {
      const relay = await startRelay(place.server.port);
      const db = await place.withPairs({ port: relay.port });
      await db.transaction((sql) => sql.now());
      relay.forget();
      await db.transaction((sql) => sql.run("UPDATE pairs SET amount = amount + 1"));
      expect(await db.all("SELECT amount FROM pairs")).toEqual([{ amount: 1 }, { amount: 1 }]);
    });

    test("a lock that is not to be had, a read-only server and a crowded one are passing errors", async () => {
      const db = await place.withPairs();
      await db.transaction(async (holder) => {
        await holder.run("UPDATE pairs SET amount = 1");
        const waiter = db.transaction((sql) => sql.all("SELECT * FROM pairs FOR UPDATE NOWAIT"));
        await expect(waiter).rejects.toMatchObject(passing("[Ll]ock"));
      });
      await db.run("CREATE USER lone@'127.0.0.1' IDENTIFIED BY 'secret' WITH MAX_USER_CONNECTIONS 2");
      await db.run("GRANT ALL ON scratch.* TO lone@'127.0.0.1'");
      const lone = await place.open({ user: "lone", password: "secret", database: "scratch" });
      await db.run("SET GLOBAL read_only = ON");
      await expect(lone.run("DELETE FROM pairs")).rejects.toMatchObject(passing("read.only"));
      await db.run("SET GLOBAL read_only = OFF");
      await expect(Promise.all([1, 2, 3].map(() => lone.now()))).rejects.toMatchObject(passing("max_user_connections"));
    });

    test("no call hangs on a frozen server", async () => {
      const quick = { callTimeoutMs: 400, connectTimeoutMs: 400 };
      await place.withPairs();
      const db = await place.open({ ...quick, database: "scratch" });
      await db.now();
      await place.server.kill("SIGSTOP");
      onTestFinished(() => place.server.kill("SIGCONT"));
      await sleep(50);
      const calls = Array.from({ length: 30 }, () => db.now());
      calls.push(
        db.transaction((sql) => sql.now()),
        db.changeSchema(async () => {}),
        place.open(quick),
      );
      await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject(passing("in 0.4 s"))));
      await db.close();
    });

    test("a killed server fails the transaction under way, and is used again once it is back", async () => {
      const db = await place.withPairs();
      await db.run("FLUSH ENGINE LOGS");
      const doomed = db.transaction(async (sql) => {
        await sql.run("DELETE FROM pairs");
        await place.server.kill();
      });
      await expect(doomed).rejects.toMatchObject(passing());
      await expect(db.now()).rejects.toMatchObject(passing("ECONNREFUSED"));
      await place.server.start();
      await place.admin.run("SET GLOBAL require_secure_transport = OFF");
      expect(await db.all("SELECT name FROM pairs ORDER BY name")).toEqual([{ name: "a" }, { name: "b" }]);
    });
  });
}
