import { status } from "@grpc/grpc-js";
import { expect, test } from "vitest";
import { createAccess } from "../../master/api/access.ts";
import { loadContract } from "../../proto/contract.ts";
import { startMaster } from "./master.ts";

const { rpcs } = loadContract();
const routeOf = ({ verb, path }) => `${verb.toUpperCase()} ${path.replace(/\{\w+\}/g, "0")}`;
const codeOf = (call) =>
  call.then(
    () => status.OK,
    ({ code }) => code,
  );

test("every RPC refuses no key and a wrong key over both protocols, and admits the right one", async () => {
  const master = await startMaster({ adminKey: "right" });
  expect(rpcs.length).toBeGreaterThanOrEqual(20);
  for (const rpc of rpcs) {
    const { name } = rpc.method;
    for (const headers of [{}, { authorization: "Bearer wrong" }, { authorization: "right" }]) {
      expect((await master.http(routeOf(rpc), "", headers)).status, name).toBe(401);
      expect(await codeOf(master.grpc(name, {}, headers)), name).toBe(status.UNAUTHENTICATED);
    }
    const headers = { authorization: "Bearer right" };
    expect([200, 400, 404], name).toContain((await master.http(routeOf(rpc), "", headers)).status);
    expect([status.OK, status.INVALID_ARGUMENT], name).toContain(await codeOf(master.grpc(name, {}, headers)));
  }
  for (const path of ["/healthz", "/readyz", "/openapi.json"])
    expect((await master.http(`GET ${path}`)).status).toBe(200);
});

test("with no key set, every RPC refuses a call that came through a proxy", async () => {
  const master = await startMaster();
  const headers = { "x-forwarded-for": "192.0.2.1" };
  for (const rpc of rpcs) {
    expect((await master.http(routeOf(rpc), "", headers)).status, rpc.name).toBe(403);
    expect(await codeOf(master.grpc(rpc.method.name, {}, headers)), rpc.name).toBe(status.PERMISSION_DENIED);
  }
});

test("with no key set, only the server's own pages may call it", async () => {
  const { http, url } = await startMaster();
  const statusWith = async (headers) => (await http("GET /api/tasks", "", headers)).status;
  for (const headers of [{}, { origin: url, "sec-fetch-site": "same-origin" }, { host: "localhost:8081" }])
    expect(await statusWith(headers)).toBe(200);
  for (const headers of [
    { origin: "http://other.test" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { host: "127.0.0.1.other.test" },
    { "sec-fetch-site": "cross-site" },
  ])
    expect(await statusWith(headers), JSON.stringify(headers)).toBe(403);
});

test("with no key set, only loopback addresses are admitted", () => {
  const from = (address) => () => createAccess(null)({ address, host: "localhost", header: () => undefined });
  for (const address of ["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"])
    expect(from(address)()).toEqual({ tenant: "default" });
  for (const address of ["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "unknown", ""])
    expect(from(address)).toThrow(/other machines/);
});
