import { setImmediate } from "node:timers/promises";
import { readItems } from "../../engine/item-log.ts";
import type { Run } from "../../engine/run.ts";
import type { Store } from "../../engine/store.ts";
import type { Chunk } from "../../proto/messages.ts";
import { isJsonObject } from "../../spider/json.ts";
import { quote, refuse } from "../../spider/task/problem.ts";

export const SERVED_FORMATS = ["jsonl", "json", "csv"] as const;
type Format = (typeof SERVED_FORMATS)[number];
const CHUNK_BYTES = 256 * 1024;

export interface Encoders {
  encodeItems: (format: Format, items: () => AsyncIterable<string[]>) => AsyncIterable<string | Uint8Array>;
  contentTypeOf: (format: Format) => string;
}

/** The store is read only as fast as the answer is. */
export async function exportItems(
  store: Store,
  run: Run,
  asked: string,
  encoders: Encoders,
): Promise<AsyncIterable<Chunk>> {
  const format = await formatOf(store, run, asked);
  async function* items(): AsyncGenerator<string[]> {
    for await (const batch of readItems(store.ledger, run.id, run.counts.items)) {
      yield batch;
      // The embedded store answers without leaving the thread, and heartbeats must get their turn.
      await setImmediate();
    }
  }
  return chunksOf(encoders.contentTypeOf(format), encoders.encodeItems(format, items));
}

export async function formatOf(store: Store, run: Run, asked: string): Promise<Format> {
  const name = asked.toLowerCase() || (await defaultFormat(store, run));
  const format = SERVED_FORMATS.find((known) => known === name);
  return format ?? refuse(["format"], `${quote(name)} is none of ${SERVED_FORMATS.join(", ")}`);
}

async function defaultFormat(store: Store, run: Run): Promise<string> {
  const { output } = await store.runs.definition(run.id);
  return isJsonObject(output) && typeof output.format === "string" ? output.format : "jsonl";
}

async function* chunksOf(contentType: string, pieces: AsyncIterable<string | Uint8Array>): AsyncGenerator<Chunk> {
  yield { content_type: contentType, data: new Uint8Array() };
  for await (const piece of pieces) {
    const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
      yield { content_type: "", data: bytes.subarray(at, at + CHUNK_BYTES) };
  }
}
