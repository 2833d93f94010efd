import { createHttpFetcher } from "../engine/http/fetcher.ts";
import type { PageReader } from "../engine/read/page-reader.ts";
import { ReadingThreads } from "../engine/read/threads.ts";
import type { Equipment } from "../engine/visitor.ts";
import { hooksOf, type Program } from "./program.ts";

/** Picks the fetcher and the reader for a program that runs in this process. */
export async function equip(program: Program): Promise<Equipment & { close(): Promise<void> }> {
  const { task, functions, module, plugins } = program;
  const hooks = hooksOf(program);
  const inline = module === null && Object.keys(functions).length > 0;
  const readHere = inline && (await import("../spider/page/reader.ts")).createReader(task, functions);
  const threads = ReadingThreads.start();
  const readThere = threads.readerFor({ task, module });
  const read: PageReader = (page, signal) =>
    readHere && Object.hasOwn(functions, page.request.rule) ? readHere(page) : readThere(page, signal);
  const fetcher = plugins.fetcher ?? createHttpFetcher();
  return {
    task,
    fetcher,
    read,
    warm: threads.warm,
    hooks,
    async close() {
      await Promise.all([threads.close(), fetcher.close?.()]);
    },
  };
}
