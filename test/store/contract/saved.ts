import { describe, expect, test } from "vitest";

const FIRST = { after: 0, limit: 10 };

export function saved(open) {
  describe("what is saved by name", () => {
    test("a document gets a version for each change, exactly as given, apart by tenant and kind", async () => {
      const { store, clock } = await open();
      const { documents, tenants } = store;
      await tenants.add("a", {});
      const ref = { tenant: "a", kind: "script", name: "x" };
      const odd = "\0 '\\ 😀 \ud800\r\n";
      for (const text of ["one", "one", "ONE", odd]) await documents.save(ref, text);
      clock.now += 5;
      await Promise.all(["p", "q", "r"].map((text) => documents.save(ref, text)));
      expect(await documents.get(ref, 3)).toEqual({ name: "x", version: 3, createdAt: clock.now - 5, text: odd });
      expect((await documents.versions(ref, { after: 6, limit: 2 })).map(({ version }) => version)).toEqual([5, 4]);
      expect(await documents.get(ref, 7)).toBeNull();
      for (const other of [{ tenant: "b" }, { kind: "template" }, { name: "X" }]) {
        expect(await documents.get({ ...ref, ...other })).toBeNull();
        expect(await documents.versions({ ...ref, ...other }, FIRST)).toEqual([]);
        expect(await documents.delete({ ...ref, ...other })).toBe(false);
      }

      for (const name of ["X", "y", "z"]) await documents.save({ ...ref, name }, "one");
      expect(await documents.list(ref, { after: "X", limit: 2 })).toEqual([
        { name: "x", version: 6, createdAt: clock.now },
        { name: "y", version: 1, createdAt: clock.now },
      ]);
      expect(await documents.list({ ...ref, tenant: "b" }, { after: "", limit: 9 })).toEqual([]);
      expect(await documents.delete(ref)).toBe(true);
      expect(await documents.versions(ref, FIRST)).toEqual([]);
    });

    test("a seed list is kept while a template names it", async () => {
      const { store, clock } = await open();
      for (const list of ["kept", "kep"]) await store.seedLists.put("a", list, 0, ["http://site.test/"]);
      await store.documents.save({ tenant: "a", kind: "template", name: "t" }, '{"seeds_file":"upload:kept"}');
      clock.now += 2 * 86_400_000;
      await store.seedLists.dropUnused();
      expect(await store.seedLists.get("a", "kept", 0)).toHaveLength(1);
      expect(await store.seedLists.get("a", "kep", 0)).toBeNull();
    });

    test("changes of a quota that are made at once all hold", async () => {
      const { tenants } = (await open()).store;
      await tenants.add("a", { hostConcurrency: 8 });
      const changes = [{ maxRuns: 1 }, { chromeTabs: 2 }, { pagesPerDay: 3 }];
      await Promise.all(changes.map((change) => tenants.setQuota("a", change)));
      expect((await tenants.get("a")).quota).toMatchObject(Object.assign({ hostConcurrency: 8 }, ...changes));
    });

    test("a secret keeps every byte, is replaced whole, and belongs to its tenant", async () => {
      const { store, clock } = await open();
      const { secrets } = store;
      const bytes = Uint8Array.from({ length: 70_000 }, (_, index) => index % 256);
      for (const name of ["k", "K", "l"]) await secrets.put("a", name, Uint8Array.of(1));
      clock.now += 5;
      await secrets.put("a", "k", bytes);
      expect(Buffer.compare(await secrets.get("a", "k"), bytes)).toBe(0);
      expect(await secrets.list("a", { after: "K", limit: 1 })).toEqual([{ name: "k", updatedAt: clock.now }]);
      expect([await secrets.get("b", "k"), await secrets.delete("b", "k")]).toEqual([null, false]);
      expect(await secrets.list("b", { after: "", limit: 9 })).toEqual([]);
      expect([await secrets.delete("a", "k"), await secrets.get("a", "k")]).toEqual([true, null]);
      expect([...(await secrets.get("a", "K"))]).toEqual([1]);
    });

    test("a task's versions keep their trust, and a copy of a trusted one is known as the operator's", async () => {
      const { tasks } = (await open()).store;
      const ref = { tenant: "a", name: "shop" };
      await tasks.save(ref, { cookie: "a" }, { trusted: true });
      for (const cookie of ["A", "a"]) await tasks.save(ref, { cookie });
      expect(await tasks.get(ref, 1)).toMatchObject({ version: 1, trusted: true, definition: { cookie: "a" } });
      expect(await tasks.get(ref)).toMatchObject({ version: 3, trusted: false });
      expect(await tasks.get(ref, 4)).toBeNull();
      expect((await tasks.versions(ref, { after: 3, limit: 1 })).map(({ version }) => version)).toEqual([2]);
      expect(await Promise.all([1, 2, 3].map((version) => tasks.isOperators(ref, version)))).toEqual([
        true,
        false,
        true,
      ]);
      const other = { ...ref, tenant: "b" };
      expect([await tasks.get(other, 1), await tasks.versions(other, FIRST)]).toEqual([null, []]);
    });
  });
}
