import type { Page, Reading } from "../../spider/reading.ts";

/** Reads the pages of one task. A bad page is a failed reading, never an error. */
export type PageReader = (page: Page, signal: AbortSignal) => Promise<Reading>;

export function failedReading(reason: "read_timeout" | "read_error" | "too_large", detail: string): Reading {
  return { kind: "failed", reason, detail, links: [], probes: [] };
}
