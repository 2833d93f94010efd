import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { openDataFolder } from "../../storage/data-folder.ts";
import { shop } from "../api/master.ts";
import { SECRET_KEY, startShared, VAULT } from "../api/members.ts";
import { cli, MAIN } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { json, startSite } from "../support/site.ts";

const asking =
  (options) =>
  async (...args) => {
    const { code, stdout, stderr } = await cli(args, options);
    expect(code, stderr).toBe(0);
    return stdout;
  };

test("the first tenant, key and secrets are made with no server, and are audited", async () => {
  const path = scratch({ "c.toml": `[auth]\nsecret_key = "${SECRET_KEY}"`, "value.txt": "\uFEFF a\r\nb \r\n" });
  const ask = asking({ cwd: path() });
  const added = await ask("tenant", "add", "acme", "--stored-bytes", "10GB", "--worker-labels", "a = 1, b=2", "--json");
  expect(JSON.parse(added).quota).toMatchObject({ stored_bytes: "10GB", worker_labels: { a: "1", b: "2" } });
  const setSecret = ["secret", "set", "--tenant", "acme", "--config", "c.toml"];
  const [printed] = await Promise.all([
    ask("key", "add", "acme", "--role", "operator"),
    ask(...setSecret, "filed", "--file", "value.txt"),
  ]);
  spawnSync(process.execPath, [MAIN, ...setSecret, "piped"], { cwd: path(), input: "hush\n" });

  const store = await openDataFolder(path(".spinneret"), { create: false });
  expect(printed).toMatch(/^spk_\S+\n$/);
  const key = await store.keys.find(printed.trim());
  expect(key).toMatchObject({ tenant: "acme", role: "operator" });
  for (const [name, value] of Object.entries({ filed: " a\r\nb ", piped: "hush" }))
    expect(VAULT.open("acme", name, await store.secrets.get("acme", name))).toBe(value);
  const entries = await store.audit.list("acme", { after: 0, limit: 9 });
  expect(entries.map(({ actor, action, target, outcome }) => `${actor} ${action} ${target} ${outcome}`).sort()).toEqual(
    [
      "command_line AddTenant acme OK",
      `command_line CreateKey ${key.id} OK`,
      "command_line SetSecret filed OK",
      "command_line SetSecret piped OK",
    ],
  );
  await store.close();
});

test("submit leaves a saved template to the server, for the tenant that is named", async () => {
  const { url, data, acme, store } = await startShared();
  await acme("PUT /api/templates/saved", shop({ max_pages: 1, max_depth: 1 }));
  const path = scratch({
    "local.toml": "max_depth = 2",
    "mine.toml": 'extends = ["saved", "local"]',
    "wrong.toml": 'extends = ["local", "saved"]',
  });
  const options = { cwd: path(), env: { SPINNERET_SERVER: url, SPINNERET_KEY: "root" } };
  const [wrong] = await Promise.all([
    cli(["submit", "wrong.toml"], options),
    asking(options)("submit", "mine.toml", "--no-start", "--tenant", "acme"),
  ]);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('"saved" is no file') });
  const mine = { tenant: "acme", name: "mine" };
  expect((await store.tasks.get(mine)).definition).toMatchObject({ max_pages: 1, max_depth: 2 });
  const rolled = await asking(options)("rollback", "mine", "1", "--start", "--tenant", "acme", "--data", data);
  expect(rolled).toBe("mine: saved as version 1; run 1 has started\n");
});

test("a caller who is too fast waits as long as it is told", async () => {
  const times = [];
  const site = await startSite(() =>
    times.push(performance.now()) === 1 ? { status: 429, headers: { "retry-after": "1" } } : json({ role: "viewer" }),
  );
  expect(JSON.parse(await asking({})("whoami", "--json", "--server", site.url("/")))).toEqual({ role: "viewer" });
  expect(times[1] - times[0]).toBeGreaterThan(900);
});

test("a revocation says what it ends, the last administrator's key needs --yes, and so does deleting a tenant", async () => {
  const { data, store } = await startShared();
  const run = (...args) => cli([...args, "--data", data]);
  const { key } = await store.keys.add({ tenant: "default", role: "cluster_admin", note: "" });
  const actor = { actor: `key:${key.id}`, role: "cluster_admin" };
  const made = await store.keys.add({ tenant: "rival", role: "viewer", note: "robot" }, actor);
  const [refused, unconfirmed] = await Promise.all([run("key", "revoke", key.id), run("tenant", "delete", "acme")]);
  expect(refused.stderr).toMatch(
    new RegExp(`${made.key.id} +rival +viewer.*robot.*last cluster_admin key.*--yes`, "s"),
  );
  expect([refused.code > 0, unconfirmed.code > 0, (await store.keys.find(made.token)).revokedAt]).toEqual([
    true,
    true,
    null,
  ]);
  expect(await store.tenants.get("acme")).not.toBeNull();

  const successor = await store.keys.find((await run("key", "rotate", key.id)).stdout.trim());
  const [revoked] = await Promise.all([
    run("key", "revoke", successor.id, "--yes"),
    run("tenant", "delete", "acme", "--yes"),
  ]);
  expect(revoked.stdout).toBe(`Key ${successor.id} of default is revoked, and 1 key with it\n`);
  expect(await store.tenants.get("acme")).toBeNull();
});
