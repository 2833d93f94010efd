import { afterAll, vi } from "vitest";
import { ReadingThreads } from "../../engine/read/threads.ts";

/** Has this file's crawls share one reading thread, as a worker's do. Starting one is most of a small crawl's time. */
export function shareReadingThreads() {
  const start = ReadingThreads.start.bind(ReadingThreads);
  let shared: ReadingThreads | undefined;
  vi.spyOn(ReadingThreads, "start").mockImplementation(
    () => (shared ??= Object.assign(start({ threads: 1 }), { close: async () => {} })),
  );
  afterAll(() => shared && ReadingThreads.prototype.close.call(shared));
}
