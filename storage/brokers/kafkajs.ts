// What is mended inside kafkajs, whose version is pinned for this. A program's own clients keep their behaviour.
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { promisify } from "node:util";
import { unzip } from "node:zlib";
import { Link, MAX_REPLY_BYTES } from "./link.ts";

/** Every record and member of a list has a number, and becomes an object of many times its size. */
const NUMBER_BYTES = 64;

type Method<This> = (this: This, ...args: never[]) => unknown;

interface Connection {
  socket: Socket;
  authHandlers: object | null;
  requestQueue: { inflight: Map<number, unknown> };
}

interface Exchange {
  response: { decode(payload: Buffer): unknown };
}

/** By the memory of a reply, which all its slices share. */
const payers = new WeakMap<ArrayBufferLike, Link>();
let isMended = false;

export function insideKafkaJs<Module>(path: string): Module {
  return createRequire(import.meta.url)(`kafkajs/src/${path}`) as Module;
}

export function mendKafkaJs(): void {
  if (isMended) return;
  isMended = true;
  calmTimers();
  limitReplies();
}

/** With nothing waiting, it sets a timer for each connection every millisecond, and Node 24 warns of it. */
function calmTimers(): void {
  wrap<{ pending: unknown[] }>("network/requestQueue", "scheduleCheckPendingRequests", (queue, schedule) =>
    queue.pending.length ? schedule() : undefined,
  );
}

/** A small reply can unpack and decode to any size, so that counts towards its link's limit too. */
function limitReplies(): void {
  wrap<Connection, [Buffer]>("network/connection", "processData", (connection, process, chunk) => {
    const isAskedFor = connection.authHandlers || connection.requestQueue.inflight.size;
    const link = Link.guarding(connection.socket);
    return link && !isAskedFor ? link.cut(new Error("Kafka sent what it was not asked for")) : process(chunk);
  });
  wrap<Connection, [Exchange]>("network/connection", "send", ({ socket }, send, exchange) => {
    const [link, { response }] = [Link.guarding(socket), exchange];
    const decode = (payload: Buffer): unknown => response.decode(chargedTo(link!, payload));
    return send(link ? { ...exchange, response: { ...response, decode } } : exchange);
  });
  for (const name of ["readInt16", "readInt32", "readVarInt", "readUVarInt"])
    wrap<{ buffer: Buffer | null }>("protocol/decoder", name, ({ buffer }, read) => {
      if (buffer) payers.get(buffer.buffer)?.spend(NUMBER_BYTES);
      return read();
    });
  const gzip = insideKafkaJs<{ decompress(packed: Buffer): Promise<Buffer> }>("protocol/message/compression/gzip");
  const decompress = gzip.decompress.bind(gzip);
  gzip.decompress = async (packed) => {
    const link = payers.get(packed.buffer);
    if (!link) return decompress(packed);
    const plain = await promisify(unzip)(packed, { maxOutputLength: MAX_REPLY_BYTES }).catch(
      (error: NodeJS.ErrnoException) => {
        if (error.code === "ERR_BUFFER_TOO_LARGE") link.spend(Number.POSITIVE_INFINITY);
        throw error;
      },
    );
    link.spend(plain.length);
    return chargedTo(link, plain);
  };
}

/** A copy, since small buffers share their memory. */
function chargedTo(link: Link, bytes: Buffer): Buffer {
  const { buffer } = new Uint8Array(bytes);
  payers.set(buffer, link);
  return Buffer.from(buffer);
}

function wrap<This, Args extends unknown[] = []>(
  path: string,
  name: string,
  around: (self: This, original: (...args: Args) => unknown, ...args: Args) => unknown,
): void {
  const { prototype } = insideKafkaJs<{ prototype: Record<string, Method<This>> }>(path);
  const original = prototype[name]!;
  prototype[name] = function (...args) {
    return around(this, (...given) => Reflect.apply(original, this, given), ...(args as unknown as Args));
  };
}
