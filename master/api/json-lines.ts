import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";
import type { Type } from "protobufjs";
import type { Log } from "../../engine/log.ts";
import { apiErrorOf } from "./errors.ts";
import { replyJson } from "./json-reply.ts";

export const LINES_TYPE = "application/x-ndjson";

/** An endless stream over HTTP. Its status has gone out when it fails, so the last line says why. */
export function sendLines(reply: FastifyReply, type: Type, messages: AsyncIterable<object>, log: Log): FastifyReply {
  async function* lines(): AsyncGenerator<string> {
    try {
      for await (const message of messages) yield `${replyJson(type, message)}\n`;
    } catch (error) {
      if (reply.raw.destroyed) return;
      const { code, kind: status, message } = apiErrorOf(error, log);
      yield `${JSON.stringify({ error: { code, status, message } })}\n`;
    }
  }
  // A connection that was kept would hold up a server that is closing, and nginx would gather the lines.
  reply.headers({ "content-type": LINES_TYPE, connection: "close", "x-accel-buffering": "no" });
  return reply.send(Readable.from(lines(), { objectMode: false, highWaterMark: 1 }));
}
