import type { Page, Reading } from "../../spider/reading.ts";

/** No page can be read, through no fault of any. */
export class ReaderError extends Error {
  override name = "ReaderError";
}

/** Reads the pages of one task. A bad page is a failed reading: the only error is a ReaderError. */
export type PageReader = (page: Page, signal: AbortSignal) => Promise<Reading>;

export function failedReading(reason: "read_timeout" | "read_error" | "too_large", detail: string): Reading {
  return { kind: "failed", reason, detail, links: [], probes: [] };
}
