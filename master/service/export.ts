import { setImmediate } from "node:timers/promises";
import { readItems } from "../../engine/item-log.ts";
import type { Run } from "../../engine/run.ts";
import type { Store } from "../../engine/store.ts";
import type { Chunk } from "../../proto/messages.ts";
import { isJsonObject } from "../../spider/json.ts";
import { quote, refuse } from "../../spider/task/problem.ts";
import { chunksOf } from "./chunks.ts";

export const SERVED_FORMATS = ["jsonl", "json", "csv"] as const;
type Format = (typeof SERVED_FORMATS)[number];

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
