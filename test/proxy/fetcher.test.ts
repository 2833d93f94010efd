import { createSecureServer } from "node:http2";
import { createServer } from "node:net";
import { describe, expect, test } from "vitest";
import { client, listen, reply } from "../http/servers.ts";
import { until } from "../support/cli.ts";
import { startSite } from "../support/site.ts";
import { closedUrl, keys, mockProxy, REAL, realProxy, secureSite } from "./servers.ts";

describe.each(REAL)("through %s", (name) => {
  test("fetches http, https and HTTP/2, and the site never sees the credentials", async () => {
    const { url: proxy, log } = await realProxy(name);
    const site = await startSite(({ method, body }) => `${method} ${body}`);
    const secure = await secureSite();
    const h2 = await listen(
      createSecureServer(keys(), (request, response) => response.end(request.httpVersion)),
      "https",
    );
    const get = client({ ca: keys().cert });
    for (const body of ["a", "b", "c"]) {
      expect(await get(site.url("/x?y"), { proxy, method: "POST", body })).toMatchObject({ text: `POST ${body}` });
      expect(await get(secure.url + body, { proxy })).toMatchObject({ text: `secure /${body}` });
      expect(await get(h2.url, { proxy })).toMatchObject({ text: "2.0" });
    }
    expect(site.paths()).toEqual(["/x?y", "/x?y", "/x?y"]);
    expect(site.log[0].headers).not.toHaveProperty("proxy-authorization");
    expect(secure.sockets).toHaveLength(1);
    for (const url of [site.url(), secure.url, h2.url]) expect(log()).toContain(new URL(url).host);
  });

  test("blames the proxy for refused credentials and for being down, and does not go direct", async () => {
    const server = await realProxy(name);
    const [site, secure, get] = [await startSite({}), await secureSite(), client({ ca: keys().cert })];
    const expectBlame = async (proxy, detail) => {
      for (const url of [site.url(), secure.url]) {
        const outcome = await get(url, { proxy });
        expect(outcome).toMatchObject({ reason: "proxy", transient: true, detail: expect.stringContaining(detail) });
        expect(JSON.stringify(outcome)).not.toContain("s3cret");
      }
    };
    await expectBlame(server.wrongUrl, "refused the credentials");
    await expectBlame(server.url.replace(/\/\/.*@/, "//"), "asks for credentials");
    await server.kill();
    await expectBlame(server.url, "cannot be reached");
    for (const proxy of ["", "ftp://u:s3cret@127.0.0.1:1"]) await expectBlame(proxy, "address");
    expect([site.log, secure.sockets]).toEqual([[], []]);
  });

  test("leaves the site's troubles with the site", async () => {
    const { url: proxy } = await realProxy(name);
    const get = client();
    for (const url of [await closedUrl(), await closedUrl("https")]) {
      expect(await get(url, { proxy })).toMatchObject({ reason: "connection_refused", transient: true });
    }
    expect(await get((await secureSite()).url, { proxy })).toMatchObject({ reason: "tls" });
    const site = await startSite(({ path }) => ({ status: Number(path.slice(1)) }));
    for (const status of [401, 407, 500])
      expect(await get(site.url(`/${status}`), { proxy })).toMatchObject({ status });
  });
});

test.each(["http", "https"])("an %s proxy gets whole URLs, CONNECT and decoded credentials", async (scheme) => {
  const [server, secure, get] = [await mockProxy(scheme), await secureSite(), client({ ca: keys().cert })];
  const proxy = server.url.replace("//", "//a%40b:p%3A%25@");
  expect(await get("http://shop.test/a?b#c", { proxy })).toMatchObject({ text: "forwarded" });
  expect(await get(secure.url, { proxy })).toMatchObject({ text: "secure /" });
  expect(server.asked).toEqual(["GET http://shop.test/a?b a@b:p:%", `CONNECT ${new URL(secure.url).host} a@b:p:%`]);
});

test("an https proxy with an unknown certificate is the proxy's fault", async () => {
  const server = await mockProxy("https");
  expect(await client()("http://shop.test/", { proxy: server.url })).toMatchObject({ reason: "proxy" });
});

test("keeps connections apart by proxy, user and origin", async () => {
  const [server, secure, get] = [await mockProxy(), await secureSite(), client({ ca: keys().cert })];
  const other = server.url.replace("//", "//other:x@");
  for (const proxy of [undefined, server.url, other, undefined, server.url, other]) await get(secure.url, { proxy });
  expect(secure.sockets).toHaveLength(3);
  for (const host of ["a", "b", "a", "b"]) await get(`http://${host}.test/`, { proxy: server.url });
  expect(server.sockets).toHaveLength(4);
});

/** Answers each message with the next of these, and then says nothing. */
async function scripted(scheme, answers) {
  const heard: Buffer[] = [];
  const server = createServer((socket) =>
    socket.on("data", (data) => socket.write(answers[heard.push(data) - 1] ?? "")),
  );
  return { ...(await listen(server, scheme)), heard };
}

const SOCKS_OPEN = [Buffer.from([5, 0]), Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0])];

test.each(["socks5", "socks5h"])("%s leaves the name to the proxy", async (scheme) => {
  const server = await scripted(scheme, [...SOCKS_OPEN, reply("hello")]);
  expect(await client()("http://shop.test/", { proxy: server.url })).toMatchObject({ text: "hello" });
  expect(server.heard[1].toString("latin1")).toBe("\x05\x01\x00\x03\x09shop.test\x00\x50");
});

test.each(["http", "socks5"])("a %s handshake answered with nonsense is the proxy's fault", async (scheme) => {
  const server = await scripted(scheme, ["220 mail ready\r\n\r\n"]);
  expect(await client()("https://shop.test/", { proxy: server.url })).toMatchObject({ reason: "proxy" });
});

test.each([
  ["TLS to the proxy", "https", "https", []],
  ["CONNECT", "http", "https", []],
  ["TLS in the tunnel", "http", "https", ["HTTP/1.1 200 OK\r\n\r\n"]],
  ["a forwarded request", "http", "http", []],
  ["the SOCKS greeting", "socks5", "http", []],
  ["the SOCKS connect", "socks5", "http", SOCKS_OPEN.slice(0, 1)],
  ["a request through SOCKS", "socks5", "http", SOCKS_OPEN],
])("an abort during %s closes the socket", async (_stage, scheme, siteScheme, answers) => {
  const server = await scripted(scheme, answers);
  const abort = new AbortController();
  const outcome = client()(`${siteScheme}://shop.test/`, { proxy: server.url }, abort.signal);
  await until(() => server.heard.length > answers.length);
  abort.abort();
  expect(await outcome).toMatchObject({ reason: "timeout" });
  await until(() => server.sockets[0].destroyed, { timeoutMs: 2000 });
});
