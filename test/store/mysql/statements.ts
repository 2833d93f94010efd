import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MergedStatements } from "../../../storage/sql/merged-statements.ts";
import { migrate } from "../../../storage/sql/migrate.ts";
import { MIGRATIONS } from "../../../storage/sql/migrations.ts";

const PAIRS = { name: "pairs", key: ["name"], fixed: [], mutable: ["amount", "note", "bytes"] };
const pair = (name, rest = {}) => ({ name, amount: null, note: null, bytes: null, ...rest });
const all = (db) => db.all("SELECT * FROM pairs ORDER BY name");

export function statements(place) {
  describe("statements", () => {
    test("values come back as they went in, by every way of writing", async () => {
      const db = await place.withPairs();
      const unit = fc.constantFrom(
        "'",
        '"',
        "\\",
        "?",
        "`",
        "\0",
        "\n",
        "\x1a",
        "%",
        " ",
        "--",
        "/*",
        ";",
        "😀",
        "é",
        "a",
      );
      const values = fc.record({
        amount: fc.option(
          fc.oneof(
            fc.maxSafeInteger(),
            fc.double({ noNaN: true, min: -1e300, max: 1e300 }).map((n) => n + 0),
          ),
        ),
        note: fc.option(fc.string({ unit })),
        bytes: fc.option(fc.uint8Array().map((bytes) => Buffer.from(bytes))),
      });
      const property = fc.asyncProperty(values, values, fc.constantFrom("update", "upsert"), async (a, b, write) => {
        await db[write](PAIRS, [pair("a", a), pair("b", b)]);
        expect(await all(db)).toEqual([pair("a", a), pair("b", b)]);
        const found = await db.all("SELECT name FROM pairs WHERE note <=> ? AND name IN (?)", [a.note, ["a", "?"]]);
        expect(found).toEqual([{ name: "a" }]);
      });
      await fc.assert(property, { numRuns: 150 });
    });

    test("names compare byte by byte, and an update neither inserts nor touches a look-alike", async () => {
      const db = await place.withPairs();
      await db.insert(
        PAIRS,
        ["A", "a ", "á", "a\\", "😀", "😁"].map((name) => pair(name, { amount: 0 })),
      );
      await db.update(
        PAIRS,
        ["a ", "a\\", "😀", "gone"].map((name) => pair(name, { amount: 1 })),
      );
      expect((await all(db)).map(({ name, amount }) => name + amount)).toEqual([
        "A0",
        "a0",
        "a 1",
        "a\\1",
        "b0",
        "á0",
        "😀1",
        "😁0",
      ]);
    });

    test("sums, counts and large integers are numbers", async () => {
      const db = await place.withPairs();
      const text = "SELECT COUNT(*) AS count, MIN(amount) AS least, SUM(2) AS sum, ? AS large FROM pairs";
      expect(await db.all(text, [2 ** 53 - 1])).toEqual([{ count: 2, least: 0, sum: 4, large: 2 ** 53 - 1 }]);
    });

    test("a batch larger than a packet is written whole or not at all", async () => {
      const db = await place.withPairs();
      const note = '\\"'.repeat(3.5 * 1024 * 1024);
      const rows = ["c", "d", "e"].map((name) => pair(name, { note }));
      await expect(db.insert(PAIRS, [rows[0], pair("a")])).rejects.toMatchObject({ transient: false });
      await db.insert(PAIRS, rows);
      await db.update(PAIRS, [pair("a", { note }), pair("b", { note })]);
      expect(await db.all("SELECT COUNT(*) AS count FROM pairs WHERE note = ?", [note])).toEqual([{ count: 5 }]);
      await expect(db.insert(PAIRS, [pair("f", { note: note + note })])).rejects.toMatchObject({
        transient: false,
        message: expect.stringContaining("raise the server's max_allowed_packet"),
      });
    });

    test("a query over many sets of parameters is one statement, with a limit for each", async () => {
      const db = await place.withPairs();
      await db.transaction(async (sql) => {
        const asked = async () => Number((await sql.all("SHOW SESSION STATUS LIKE 'Questions'"))[0].Value);
        const before = await asked();
        const sets = Array.from({ length: 300 }, () => [0, 1]);
        const rows = await sql.allEach("SELECT name FROM pairs WHERE amount = ? ORDER BY name DESC LIMIT ?", sets);
        expect(rows).toEqual(sets.map(() => ({ name: "b" })));
        expect(await asked()).toBe(before + 2);
      });
    });

    test("a transaction sees the present time and what others have committed", async () => {
      const db = await place.withPairs();
      await db.transaction(async (sql) => {
        await all(sql);
        await db.run("UPDATE pairs SET amount = 5");
        await sleep(20);
        const [before, now] = [Date.now(), await sql.now()];
        expect(now).toBeGreaterThanOrEqual(before);
        expect(now).toBeLessThanOrEqual(Date.now());
        expect(await all(sql)).toMatchObject([{ amount: 5 }, { amount: 5 }]);
      });
    });

    test("a transaction that throws changes nothing, then or later", async () => {
      const db = await place.withPairs();
      let leaked;
      const failing = db.transaction(async (sql) => {
        leaked = sql;
        await sql.run("DELETE FROM pairs");
        throw new Error("no");
      });
      await expect(failing).rejects.toThrow("no");
      await expect(leaked.run("DELETE FROM pairs")).rejects.toThrow("no");
      expect(await db.transaction(all)).toHaveLength(2);
    });

    test("statements that share a round trip run in order, and each gets its own rows", async () => {
      const db = await place.withPairs();
      const amountOf = (sql, name) => sql.all("SELECT amount FROM pairs WHERE name = ?", [name]);
      const seen = await db.transaction(async (sql) => {
        await sql.update(PAIRS, [pair("a", { amount: 1 })]);
        return Promise.all([amountOf(sql, "a"), sql.run("UPDATE pairs SET amount = 2"), amountOf(sql, "b")]);
      });
      expect(seen).toEqual([[{ amount: 1 }], { changes: 2, insertId: 0 }, [{ amount: 2 }]]);
    });

    test.for(["the commit", "a read whose error is caught"])(
      "a write that fails beside %s undoes all",
      async (next) => {
        const db = await place.withPairs();
        const before = await all(db);
        const work = db.transaction(async (sql) => {
          await sql.run("UPDATE pairs SET amount = 1");
          await sql.insert(PAIRS, [pair("a")]);
          await sql.insert(PAIRS, [pair("c")]);
          if (next !== "the commit") await all(sql).catch(() => {});
        });
        await expect(work).rejects.toThrow("Duplicate");
        expect(await all(db)).toEqual(before);
      },
    );

    test("the loser of a deadlock is run again", async () => {
      const db = await place.withPairs();
      let entered = 0;
      const add = (first, second) =>
        db.transaction(async (sql) => {
          await sql.run("UPDATE pairs SET amount = amount + 1 WHERE name = ?", [first]);
          for (entered += 1; entered < 2; ) await sleep(5);
          await sql.run("UPDATE pairs SET amount = amount + 1 WHERE name = ?", [second]);
        });
      await Promise.all([add("a", "b"), add("b", "a")]);
      expect(entered).toBe(3);
      expect(await all(db)).toMatchObject([{ amount: 2 }, { amount: 2 }]);
    });

    test("queries that are joined into one give each caller its row, and lock them all", async () => {
      const db = await place.withPairs();
      await db.transaction(async (sql) => {
        const merged = new MergedStatements(sql);
        const lock = (name) => merged.open().all("SELECT * FROM pairs WHERE name = ? FOR UPDATE", [name]);
        const rows = await Promise.all(["b", "none", "a"].map(lock));
        expect(rows).toEqual([[pair("b", { amount: 0 })], [], [pair("a", { amount: 0 })]]);
        expect(await db.all("SELECT name FROM pairs FOR UPDATE SKIP LOCKED")).toEqual([]);
      });
    });

    test("more transactions than connections all get their turn", async () => {
      const db = await place.withPairs();
      const add = () => db.transaction((sql) => sql.run("UPDATE pairs SET amount = amount + 1"));
      await Promise.all(Array.from({ length: 60 }, add));
      expect(await all(db)).toMatchObject([{ amount: 60 }, { amount: 60 }]);
    });

    test("processes that start together make the database once, and a migration can be applied again", async () => {
      const dbs = await Promise.all([1, 2, 3].map(() => place.open({ database: "new-`one" })));
      await Promise.all(dbs.map((db) => migrate(db)));
      await dbs[0].changeSchema((sql) => MIGRATIONS[0].apply(sql));
      expect(await dbs[0].all("SELECT version FROM migrations")).toHaveLength(MIGRATIONS.length);
    });
  });
}
