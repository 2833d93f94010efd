// Invariant: an entry is pending for the consumer until it is acknowledged. The consumer's name is the task's on
// every machine, and each take looks at what is pending first.
import type { Redis } from "ioredis";
import { type Reader, WAIT_MS } from "./reader.ts";

/** An entry that was deleted while it was pending has no fields. */
type Entry = [id: Buffer, fields: Buffer[] | null];

/** The keys of a request whose values are not text. */
const HOLDS_JSON = new Set(["carry", "form", "headers", "json", "priority"]);

export async function streamReader(redis: Redis, stream: string, group: string, consumer: string): Promise<Reader> {
  await redis.xgroup("CREATE", stream, group, "0", "MKSTREAM").catch((error: Error) => {
    if (!error.message.startsWith("BUSYGROUP")) throw error;
  });
  const held: string[] = [];
  async function read(max: number, after: string): Promise<Entry[]> {
    const args = ["GROUP", group, consumer, "COUNT", max, "BLOCK", WAIT_MS, "STREAMS", stream, after];
    const reply = (await redis.callBuffer("XREADGROUP", args)) as [[Buffer, Entry[]]] | null;
    return reply?.[0][1] ?? [];
  }
  return {
    async take(max) {
      let entries = await read(max, held.at(-1) ?? "0");
      if (!entries.length) entries = await read(max, ">");
      const deleted = entries.flatMap(([id, fields]) => (fields ? [] : String(id)));
      if (deleted.length) await redis.call("XACK", [stream, group, ...deleted]);
      held.push(...entries.flatMap(([id, fields]) => (fields ? String(id) : [])));
      return entries.flatMap(([, fields]) => (fields ? [bodyOf(fields)] : []));
    },
    async acknowledge() {
      if (held.length) await redis.call("XACK", [stream, group, ...held.splice(0)]);
    },
  };
}

/** A lone field's value, or a JSON object of the fields. Latin-1 keeps each byte, so text that is not UTF-8 shows. */
function bodyOf(fields: Buffer[]): Buffer {
  if (fields.length === 2) return fields[1]!;
  const members = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [name, value] = [fields[at]!.toString("latin1"), fields[at + 1]!.toString("latin1")];
    members.push(`${JSON.stringify(name)}:${HOLDS_JSON.has(name) && isJson(value) ? value : JSON.stringify(value)}`);
  }
  return Buffer.from(`{${members.join(",")}}`, "latin1");
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
