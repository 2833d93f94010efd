import { expect, test } from "vitest";
import { isConfigFile } from "../../cmd/config/file.ts";
import { cli } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

test.each([
  ['logLevel = "info"', true],
  ["[fetcher]\ntimeout = 1", true],
  ['[storage]\nsqlURL = "u@/d"\n[GRPCServer]\n[MasterServr]', true],
  ['fetcher = "http"', false],
  ['[storage]\ntype = "local"', false],
  ['seeds = []\nhosts = ["a"]\n[rules.a]', false],
])("tells whether %j is a configuration", async (text, isConfig) => {
  expect(await isConfigFile(scratch({ "a.toml": text })("a.toml"))).toBe(isConfig);
});

test("check sums up a configuration without its secrets, and shows when its tasks run", async () => {
  const path = scratch({
    "a.toml": `storage.sqlURL = "u:hunter2@tcp(127.0.0.1:1)/crawler"
      etcd = { username = "u", password = "hunter2" }
      auth.admin_key = "hunter2"
      auth.secret_key = "${"hunter2".repeat(5)}"
      auth.allow_ips = ["10.0.0.0/8", "::1"]
      auth.trusted_proxies = "10.0.0.1"
      auth.oidc = { issuer = "https://id.test", audience = "spinneret" }
      egress.allow = ["127.0.0.0/8"]
      fetcher.proxy = ["http://u:hunter2@127.0.0.1:1"]
      Tasks = [{ Name = "shop", seeds = "http://u:hunter2@127.0.0.1:1/{1..3}", Cookie = "a=hunter2", cron = "0 2 * * *", rules.a.fields.b = "b" }]`,
  })("a.toml");
  const [plain, json] = await Promise.all([cli(["check", path]), cli(["check", path, "--json"])]);
  expect(plain).toMatchObject({ code: 0, stderr: "" });
  expect(plain.stdout).toMatch(/valid configuration, with 1 task\nMySQL: crawler at 127.0.0.1:1\n/);
  expect(plain.stdout).toMatch(/The next runs of "shop".*\n  \w{3} [\d-]{10} 02:00:00 \+00:00\n/);
  expect(plain.stdout).toContain(`API: callers need the admin key or a stored key or a token of https://id.test
Addresses served: 10.0.0.0/8, ::1, as told by the proxies 10.0.0.1
Limit on a key's calls: 3000/10s
TLS: off
`);
  expect(JSON.parse(json.stdout)).toMatchObject({
    ok: true,
    has_secret_key: true,
    oidc: { allow_cluster_admin: false },
    tasks: [{ seeds: 3 }],
  });
  expect(plain.stdout + json.stdout).not.toContain("hunter2");
});

test("check refuses a wrong configuration with status 2", async () => {
  const { code, stderr } = await cli(["check", scratch({ "a.toml": '[auth]\nadminkee = "k"' })("a.toml")]);
  expect(code).toBe(2);
  expect(stderr).toContain('auth.adminkee: unknown key; the nearest known key is "admin_key"');
});
