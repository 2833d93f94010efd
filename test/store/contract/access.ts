import { describe, expect, test } from "vitest";

const ALL = { after: "", limit: 100 };
const NEWEST = { after: 0, limit: 100 };

export function access(open) {
  describe("keys and the audit log", () => {
    test("a key is found by its exact token alone, which is not stored", async () => {
      const { store, db, clock } = await open();
      expect(await store.keys.any()).toBe(false);
      const { key, token } = await store.keys.add({ tenant: "acme", role: "operator", note: "für CI 🕷" });
      expect(key).toMatchObject({ tenant: "acme", role: "operator", createdAt: clock.now, revokedAt: null });
      expect(await store.keys.find(token)).toEqual(key);
      const rows = await db.all("SELECT * FROM apikeys");
      expect(JSON.stringify(rows)).not.toContain(token.slice(-20));
      for (const wrong of ["", key.id, token.toUpperCase(), `${token} `, token.slice(0, -1), rows[0].token_hash])
        expect(await store.keys.find(wrong)).toBeNull();
    });

    test("a tenant lists and revokes its own keys only, and a revoked key still counts as made", async () => {
      const { store, clock } = await open();
      const add = (tenant) => store.keys.add({ tenant, role: "viewer", note: "" });
      const made = [await add("acme"), await add("acme"), await add("other")];
      const [first, second] = made.slice(0, 2).sort((a, b) => (a.key.id < b.key.id ? -1 : 1));
      expect(await store.keys.list("acme", { ...ALL, limit: 1 })).toEqual([first.key]);
      expect(await store.keys.list("acme", { ...ALL, after: first.key.id })).toEqual([second.key]);

      for (const stranger of ["other", "ACME"]) expect(await store.keys.revoke(stranger, first.key.id)).toBeNull();
      expect(await store.keys.find(first.token)).toEqual(first.key);
      const revoked = { ...first.key, revokedAt: clock.now };
      for (const { key } of made) await store.keys.revoke(key.tenant, key.id);
      clock.now += 1000;
      expect(await store.keys.revoke("acme", first.key.id)).toMatchObject({ key: revoked, keys: [] });
      expect([await store.keys.find(first.token), await store.keys.any()]).toEqual([revoked, true]);
    });

    test("the audit log is listed by tenant, the newest first, with its texts cut and harmless", async () => {
      const { store, clock } = await open();
      const entry = { tenant: "acme", actor: "key:1", address: "::1", action: "SubmitTask", target: "" };
      const first = await store.audit.begin(entry);
      const other = await store.audit.begin({ ...entry, tenant: "other" });
      const last = await store.audit.begin({ ...entry, actor: "oidc:a\n\u001b[2J", target: `x${"🕷".repeat(1e5)}` });
      await store.audit.end(first, { target: "shop", outcome: "OK" });

      const [newest, oldest, ...rest] = await store.audit.list("acme", NEWEST);
      expect([oldest, ...rest]).toEqual([
        { ...entry, id: first, at: clock.now, target: "shop", outcome: "OK", detail: "" },
      ]);
      expect(newest).toMatchObject({ id: last, actor: "oidc:a  [2J", outcome: "STARTED" });
      expect(newest.target).toBe(`x${"🕷".repeat(149)}\ufffd`);
      expect(await store.audit.list(null, { after: last, limit: 1 })).toMatchObject([{ id: other }]);
    });
  });
}
