import { PageError } from "../../spider/page/limits.ts";
import type { Reading } from "../../spider/reading.ts";
import type { Link } from "../../spider/request.ts";
import { type Failure, failed, type NewItem, type Result } from "../ports/frontier.ts";
import { finishItems, type ItemHook } from "./items.ts";
import { messageOf } from "../log.ts";
import { ReaderError } from "../read/page-reader.ts";

export type PageReading = Extract<Reading, { kind: "read" | "failed" }>;

/** A row must fit one statement of any store. */
const MAX_ITEM_BYTES = 7 * 1024 * 1024;
const MAX_CHAR_BYTES = 3;
const MAX_LINK_BYTES = 1024 * 1024;
/** A form's view state may hold the whole page. */
const MAX_FORM_BYTES = 4 * 1024 * 1024;

/** What is stored for a page that its rule has read. A page that fails still gives its links. */
export async function pageResult(
  reading: PageReading,
  page: Link,
  hooks: ItemHook[],
  screenshot: string | null,
  fetchedAt?: string,
): Promise<Result> {
  const { links, probes } = reading;
  const oversized = links.find(isOversized);
  if (oversized) return failed("too_large", `a link's body and carried values are over ${maxBytes(oversized)} bytes`);
  if (reading.kind === "failed" && reading.reason === "retry_requested") {
    const failure = { reason: reading.reason, detail: reading.detail, transient: true, delayMs: reading.retryDelayMs };
    return { kind: "failed", failure, links: [], probes: [] };
  }
  if (reading.kind === "failed") return failedWithLinks(reading, reading.reason, reading.detail);
  let items: NewItem[];
  try {
    items = await finishItems(reading.items, page, hooks, screenshot, fetchedAt);
  } catch (error) {
    if (error instanceof ReaderError) throw error;
    return failedWithLinks(reading, error instanceof PageError ? error.reason : "hook_error", messageOf(error));
  }
  const tooLarge = items.some(
    ({ json }) => json.length * MAX_CHAR_BYTES > MAX_ITEM_BYTES && Buffer.byteLength(json) > MAX_ITEM_BYTES,
  );
  return tooLarge
    ? failedWithLinks(reading, "too_large", `an item is over ${MAX_ITEM_BYTES} bytes`)
    : { kind: "page", footprint: reading.footprint, omitted: reading.omitted, items, links, probes };
}

export function failedWithLinks(
  { links, probes, footprint }: PageReading,
  reason: Failure["reason"],
  detail: string,
): Result {
  return { kind: "failed", failure: { reason, detail, transient: false }, links, probes, footprint };
}

function maxBytes({ variant }: Link): number {
  return variant ? MAX_FORM_BYTES : MAX_LINK_BYTES;
}

function isOversized(link: Link): boolean {
  const { body, carry } = link;
  return (body !== null || carry !== null) && Buffer.byteLength(JSON.stringify([body, carry])) > maxBytes(link);
}
