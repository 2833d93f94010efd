import { connect } from "node:net";
import { text as textOf } from "node:stream/consumers";
import { expect, test } from "vitest";
import { loadConfig } from "../../cmd/config/load.ts";
import { NodeMetrics } from "../../cmd/metrics/node.ts";
import { createScrapeCheck } from "../../master/api/access/scrapers.ts";
import { startMaster } from "../api/master.ts";
import { until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { sumsBy } from "./support.ts";

const settingsOf = async (toml: string) => (await loadConfig(scratch({ "c.toml": toml })("c.toml"))).metrics;
const BEARER = { authorization: "Bearer t0ken" };

/** The function gives the HTTP status that a caller would get. Nothing is sent. */
async function gate(toml: string) {
  const check = createScrapeCheck(await settingsOf(toml));
  return (peer: string, headers = {}, host = "127.0.0.1:8081") => {
    try {
      check({ peer, host, header: (name) => headers[name] });
      return 200;
    } catch (error) {
      return error.httpStatus;
    }
  };
}

test("by default loopback alone is served", async () => {
  const status = await gate("");
  for (const peer of ["127.0.0.1", "::1", "::ffff:127.0.0.1"]) expect(status(peer)).toBe(200);
  for (const peer of ["10.1.2.3", "::ffff:172.18.0.2", "192.168.1.5", "100.64.0.1", "fd00::5", "203.0.113.9", ""])
    expect(status(peer)).toBe(403);
});

test("without a token, a proxy on this machine is not served", async () => {
  const status = await gate("");
  expect(status("127.0.0.1", { "x-forwarded-for": "127.0.0.1" })).toBe(403);
  const hosts = ["LocalHost:8081", "[::1]:8081", "page.example:8081", "203.0.113.9"];
  expect(hosts.map((host) => status("127.0.0.1", {}, host))).toEqual([200, 200, 403, 403]);
  const behind = async (proxies) => (await gate(`[auth]\ntrusted_proxies = "${proxies}"`))("127.0.0.1");
  expect([await behind("127.0.0.1"), await behind("10.0.0.2")]).toEqual([403, 200]);
});

test("a call as nginx passes it on by default, with no header of a proxy's, is not served", async () => {
  const { url } = await startMaster({ metrics: new NodeMetrics(await settingsOf("")).forApi(async () => null) });
  const { host, hostname, port } = new URL(url);
  const statusIn = async (version) => {
    const socket = connect(Number(port), hostname);
    socket.write(`GET /metrics HTTP/${version}\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
    return (await textOf(socket)).split(" ")[1];
  };
  expect([await statusIn("1.0"), await statusIn("1.1")]).toEqual(["403", "200"]);
});

test("allow_ips takes the place of loopback", async () => {
  const status = await gate('[metrics]\nallow_ips = "10.1.0.0/16"');
  expect([status("10.1.2.3", {}, "master-1:8081"), status("10.2.2.3"), status("127.0.0.1")]).toEqual([200, 403, 403]);
  expect(status("10.1.2.3", { "x-forwarded-for": "10.1.9.9" })).toBe(403);
});

test("a token is asked of everyone, opens any way, and cannot be guessed at speed", async () => {
  const status = await gate('[metrics]\ntoken = "t0ken"');
  expect([status("127.0.0.1"), status("203.0.113.9", { ...BEARER, via: "proxy" })]).toEqual([401, 200]);
  const guesses = Array.from({ length: 200 }, (_, n) => status("10.1.2.3", { authorization: `Bearer ${n}` }));
  expect(new Set(guesses)).toEqual(new Set([401, 429]));

  const both = await gate(
    '[auth]\ntrusted_proxies = "10.0.0.2"\n[metrics]\ntoken = "t0ken"\nallow_ips = "10.5.0.0/16"',
  );
  const from = (address) => both("10.0.0.2", { ...BEARER, "x-forwarded-for": address });
  expect([from("10.5.0.1"), from("10.6.0.1")]).toEqual([200, 403]);
});

test.each([
  ['token = ""', /metrics\.token/],
  ["allow_ips = []", /metrics\.allow_ips.*nobody/],
  ['allow_ips = "prometheus"', /metrics\.allow_ips/],
  ["max_tasks = 20000", /metrics\.max_tasks/],
])("%s is refused", (line, message) => expect(settingsOf(`[metrics]\n${line}`)).rejects.toThrow(message));

test("calls are counted in both protocols, refused or not, and the admin key does not open the metrics", async () => {
  const metrics = new NodeMetrics(await settingsOf('[metrics]\ntoken = "t0ken"')).forApi(async () => null);
  const { http, grpc } = await startMaster({ adminKey: "admin", metrics });
  const admin = { authorization: "Bearer admin" };
  for (const headers of [{}, admin]) {
    await http("GET /api/tasks", undefined, headers);
    await grpc("ListTasks", {}, headers).catch(() => {});
  }
  await http("GET /api/tasks/none", undefined, admin);
  await http("GET /api/watch", undefined, admin);
  await grpc("Watch", {}, admin);
  await http("GET /no/such/route");
  expect((await http("GET /metrics", undefined, admin)).status).toBe(401);

  const scrape = async () => (await http("GET /metrics", undefined, BEARER)).text;
  const calls = async () => sumsBy(await scrape(), "spinneret_api_calls_total", "protocol", "method", "status");
  await until(async () => Object.keys(await calls()).length >= 7);
  expect(await calls()).toEqual({
    "http ListTasks UNAUTHENTICATED": 1,
    "grpc ListTasks UNAUTHENTICATED": 1,
    "http ListTasks OK": 1,
    "grpc ListTasks OK": 1,
    "http GetTask NOT_FOUND": 1,
    "http Watch CANCELLED": 1,
    "grpc Watch CANCELLED": 1,
  });
  expect(sumsBy(await scrape(), "spinneret_api_call_duration_seconds_count", "method")).toEqual({
    ListTasks: 4,
    GetTask: 1,
  });
});
