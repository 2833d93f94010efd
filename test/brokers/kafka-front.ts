// Stands before the mock cluster's one broker, and plays the parts of Kafka that the mock lacks.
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

/**
 * `advertised` is the address that clients are told, by default its own; the host must be as long as `127.0.0.1`.
 * `login` is a user and password for SASL PLAIN. It ends with the test.
 */
export async function startKafkaFront(mockPort: number, { maxBytes = 1_048_588, certificates, login } = {}) {
  const front = { port: 0, advertised: { host: "127.0.0.1", port: 0 }, acks: new Set(), mechanisms: new Set() };
  const sockets = new Set();

  function serve(client) {
    const mock = connect({ port: mockPort, host: "127.0.0.1", noDelay: true });
    const apiOf = new Map();
    let admitted = !login;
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
        answer(int(2, 0), int(4, 1), text("PLAIN"));
      } else if (api === API.saslAuthenticate) {
        admitted = String(body.subarray(4)) === `\0${login.join("\0")}`;
        answer(int(2, admitted ? 0 : ERROR.saslFailed), text(admitted ? "" : "Authentication failed"), int(4, 0));
      } else if (!admitted && api !== API.apiVersions) client.end();
      else if (api === API.produce && body.length > maxBytes)
        answer(int(4, 1), text("t"), int(4, 1), int(4, 0), int(2, ERROR.messageTooLarge), Buffer.alloc(28));
      else mock.write(framed(request));
    });
    onFrames(mock, (reply) => {
      if (apiOf.get(reply.readInt32BE()) === API.apiVersions) {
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
    for (const socket of sockets) socket.destroy();
  });
  front.port = front.advertised.port = server.address().port;
  return front;
}
