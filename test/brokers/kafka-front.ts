// Stands before the mock cluster's one broker, and plays the parts of Kafka that the mock lacks.
import { createHash, createHmac, pbkdf2Sync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

const API = { produce: 0, saslHandshake: 17, apiVersions: 18, saslAuthenticate: 36 };
const ERROR = { messageTooLarge: 10, saslFailed: 58 };

const int = (bytes: number, value: number) => Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex");
const text = (value: string) => Buffer.concat([int(2, value.length), Buffer.from(value)]);
const framed = (...parts: Buffer[]) => Buffer.concat([int(4, Buffer.concat(parts).length), ...parts]);

function onFrames(socket, handle: (frame: Buffer) => void) {
  let held = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    held = Buffer.concat([held, chunk]);
    for (let end; held.length >= 4 && held.length >= (end = 4 + held.readUInt32BE()); held = held.subarray(end))
      handle(held.subarray(4, end));
  });
}

/** The server's side of a login. It is given the client's messages, and yields its answers; null is a refusal. */
function* loginServer(mechanism, [username, password]) {
  const first = yield;
  if (mechanism === "PLAIN") return first === `\0${username}\0${password}` ? "" : null;
  const hash = `sha${mechanism.slice(-3)}`;
  const hmac = (key, data) => createHmac(hash, key).update(data).digest();
  const [, bare, name, nonce] = /^n,,(n=([^,]*),r=(.*))$/.exec(first);
  const challenge = `r=${nonce}more,s=${btoa("salt")},i=4096`;
  const [last, proof] = (yield challenge).split(",p=");
  const salted = pbkdf2Sync(password, "salt", 4096, mechanism.slice(-3) / 8, hash);
  const stored = createHash(hash).update(hmac(salted, "Client Key")).digest();
  const signature = hmac(stored, [bare, challenge, last].join());
  const key = Buffer.from(proof, "base64").map((byte, at) => byte ^ signature[at]);
  if (name !== username || !createHash(hash).update(key).digest().equals(stored)) return null;
  return `v=${hmac(hmac(salted, "Server Key"), [bare, challenge, last].join()).toString("base64")}`;
}

/**
 * `advertised` is the address that clients are told, by default its own; the host must be as long as `127.0.0.1`.
 * `login` is a user and password for SASL. `newest` lowers the versions on offer, by API key. It ends with the test.
 */
export async function startKafkaFront(
  mockPort: number,
  { maxBytes = 1_048_588, certificates, login, newest = {} } = {},
) {
  const front = {
    port: 0,
    advertised: { host: "127.0.0.1", port: 0 },
    acks: new Set(),
    mechanisms: new Set(),
    offered: ["PLAIN"],
    hangUp,
  };
  const sockets = new Set();

  function hangUp() {
    for (const socket of sockets) socket.destroy();
  }

  function serve(client) {
    const mock = connect({ port: mockPort, host: "127.0.0.1", noDelay: true });
    const apiOf = new Map();
    let admitted = !login;
    let exchange;
    for (const socket of [client, mock]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => client.destroy() && mock.destroy());
    }
    onFrames(client, (request) => {
      const [api, id] = [request.readInt16BE(0), request.subarray(4, 8)];
      const body = request.subarray(10 + request.readInt16BE(8));
      const answer = (...parts) => client.write(framed(id, ...parts));
      apiOf.set(id.readInt32BE(), api);
      if (api === API.produce) front.acks.add(body.readInt16BE(2));
      if (api === API.saslHandshake) {
        front.mechanisms.add(String(body.subarray(2)));
        exchange = loginServer(String(body.subarray(2)), login);
        exchange.next();
        answer(int(2, 0), int(4, front.offered.length), ...front.offered.map(text));
      } else if (api === API.saslAuthenticate) {
        const { value, done } = exchange.next(String(body.subarray(4)));
        admitted = done && value !== null;
        if (value === null) answer(int(2, ERROR.saslFailed), text("Authentication failed"), int(4, 0));
        else answer(int(2, 0), text(""), framed(Buffer.from(value)));
      } else if (!admitted && api !== API.apiVersions) client.end();
      else if (api === API.produce && body.length > maxBytes)
        answer(int(4, 1), text("t"), int(4, 1), int(4, 0), int(2, ERROR.messageTooLarge), Buffer.alloc(28));
      else mock.write(framed(request));
    });
    onFrames(mock, (reply) => {
      if (apiOf.get(reply.readInt32BE()) === API.apiVersions) {
        for (let at = 10; at < 10 + 6 * reply.readInt32BE(6); at += 6)
          if (reply.readInt16BE(at) in newest) reply.writeInt16BE(newest[reply.readInt16BE(at)], at + 4);
        const more = [API.saslHandshake, 1, 1, API.saslAuthenticate, 0, 0].map((value) => int(2, value));
        const count = int(4, reply.readInt32BE(6) + 2);
        return client.write(framed(reply.subarray(0, 6), count, ...more, reply.subarray(10)));
      }
      const own = Buffer.concat([text("127.0.0.1"), int(4, mockPort)]);
      const { host, port } = front.advertised;
      if (reply.includes(own)) reply.set(Buffer.concat([text(host), int(4, port)]), reply.indexOf(own));
      client.write(framed(reply));
    });
  }

  const keys = certificates && { cert: readFileSync(certificates.cert), key: readFileSync(certificates.key) };
  const server = keys ? createTlsServer({ ...keys, noDelay: true }, serve) : createServer({ noDelay: true }, serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    hangUp();
  });
  front.port = front.advertised.port = server.address().port;
  return front;
}
