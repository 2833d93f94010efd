import { constants, createSecureServer } from "node:http2";
import { createServer } from "node:https";
import { createServer as createPlainServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { certificate, client, listen } from "./servers.ts";

async function http2Site(handler) {
  const keys = certificate();
  const server = createSecureServer({ ...keys, allowHTTP1: true, maxSendHeaderBlockLength: 1 << 20 }, handler);
  return { ...(await listen(server, "https")), get: client({ ca: keys.cert }) };
}

test("speaks HTTP/1.1 over TLS", async () => {
  const keys = certificate();
  const site = await listen(
    createServer(keys, (request, response) => response.end(request.httpVersion)),
    "https",
  );
  const get = client({ ca: keys.cert });
  expect([(await get(site.url)).text, (await get(site.url)).text, site.sockets.length]).toEqual(["1.1", "1.1", 1]);
});

test("speaks HTTP/2 where it is offered, with the same outcome", async () => {
  const site = await http2Site(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    response.writeEarlyHints({ link: "</a.css>; rel=preload" });
    response.writeHead(302, { location: "/caf\xC3\xA9", "set-cookie": ["a=\xE9", "b=2"], "content-encoding": "gzip" });
    response.end(gzipSync(`${request.httpVersion} ${String(body)}`));
  });
  const expected = { status: 302, headers: { location: "/caf%C3%A9" }, setCookies: ["a=\xE9", "b=2"] };
  const headers = { Connection: "keep-alive", TE: "gzip", "User-Agent": "a", "user-agent": "b" };
  expect(await site.get(site.url, { headers })).toMatchObject({ ...expected, text: "2.0 " });
  expect(await site.get(site.url, { method: "POST", body: "é" })).toMatchObject({ ...expected, text: "2.0 é" });
  expect(site.sockets).toHaveLength(1);
});

test.each([
  ["an error", (stream) => stream.destroy(new Error("broken")), {}],
  ["a cancellation", (stream) => stream.close(constants.NGHTTP2_CANCEL), { "content-length": 500 }],
  ["a reset with no error", (stream) => stream.destroy(), { "content-length": 500 }],
  ["a cancellation, with no length", (stream) => stream.destroy(new DOMException("", "AbortError")), {}],
  ["a lost session", (stream) => stream.session.destroy(), {}],
  ["a lost socket", (_, socket) => socket.destroy(), {}],
])("an HTTP/2 body cut short by %s is a transient failure", async (_, cut, headers) => {
  let stream;
  const site = await http2Site((request, response) => {
    stream = request.stream;
    response.writeHead(200, headers).write("half");
  });
  const wantsBody = () => Boolean(setImmediate(() => cut(stream, site.sockets[0])));
  expect(await site.get(site.url, { wantsBody })).toMatchObject({ reason: "connection_lost", transient: true });
});

test.each([
  ["is refused", (request) => request.stream.close(constants.NGHTTP2_HTTP_1_1_REQUIRED)],
  ["breaks its session", (request) => request.stream.session.goaway(constants.NGHTTP2_PROTOCOL_ERROR)],
  ["cannot carry the headers", (_, response) => response.writeHead(200, { link: Array(200).fill("</a.css>") }).end()],
])("an origin where HTTP/2 %s is asked by HTTP/1.1 from then on", async (_, fail) => {
  const versions = [];
  const site = await http2Site((request, response) => {
    versions.push(request.httpVersion);
    if (request.httpVersion === "2.0") fail(request, response);
    else response.end("ok");
  });
  expect(await site.get(site.url)).toMatchObject({ again: true });
  expect(await site.get(site.url)).toMatchObject({ text: "ok" });
  expect(await site.get(`${site.url}next`)).toMatchObject({ text: "ok" });
  expect(versions).toEqual(["2.0", "1.1", "1.1"]);
});

test("a session that the server retires still gives its last response", async () => {
  const site = await http2Site((request, response) => {
    request.stream.session.close();
    setImmediate(() => response.end(request.httpVersion));
  });
  for (const method of ["GET", "POST", "GET"])
    expect(await site.get(site.url, { method })).toMatchObject({ text: "2.0" });
  expect(site.sockets).toHaveLength(3);
});

test.each([
  ["GET", 200, 3_000_000],
  ["GET", 200, 0],
  ["GET", 204, 0],
  ["HEAD", 200, 0],
])(
  "an HTTP/2 %s answered by %i with %i bytes is whole, though the session ends with it",
  async (method, status, size) => {
    const site = await http2Site((request, response) => {
      response.writeHead(status).end(Buffer.alloc(size));
      request.stream.session.close();
    });
    const response = await site.get(site.url, { method, maxBodyBytes: size });
    expect([response.status, response.body?.length]).toEqual([status, size]);
  },
);

test("limits and the signal hold over HTTP/2", async () => {
  const site = await http2Site((_, response) => response.write(Buffer.alloc(100_000)));
  expect(await site.get(site.url, { maxBodyBytes: 10 })).toMatchObject({ reason: "too_large" });
  expect(await site.get(site.url, { wantsBody: () => false })).toMatchObject({ status: 200, text: "" });
  expect(await site.get(site.url, {}, AbortSignal.timeout(50))).toMatchObject({ reason: "timeout" });
  await expect.poll(() => site.sockets.every((socket) => socket.destroyed)).toBe(true);
});

test("a bad certificate, or no TLS at all, is a lasting failure", async () => {
  const keys = certificate("DNS:other.example");
  const { url } = await listen(createServer(keys), "https");
  const plain = await listen(createPlainServer(), "https");
  const failure = (detail: RegExp) => ({ reason: "tls", transient: false, detail: expect.stringMatching(detail) });
  expect(await client()(url)).toMatchObject(failure(/self.signed/));
  expect(await client({ ca: keys.cert })(url)).toMatchObject(failure(/not in the cert/));
  expect(await client()(plain.url)).toMatchObject(failure(/wrong version number/));
});
