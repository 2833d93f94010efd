// The code that runs in a reading thread.
import { LRUCache } from "lru-cache";
import { createReader } from "../../spider/page/reader.ts";
import { importProgram } from "../../spider/program.ts";
import type { Page, Reading } from "../../spider/reading.ts";
import type { Task } from "../../spider/task/task.ts";

export interface Assignment {
  task: Task;
  /** The URL of the module that holds the task's functions. */
  module: string | null;
}

export interface Job {
  readerId: number;
  /** Sent only to a thread that has answered "unknown_reader". */
  assignment?: Assignment;
  page?: Page;
}

const readers = new LRUCache<number, (page: Page) => Promise<Reading>>({ max: 256 });

export default async function read({ readerId, assignment, page }: Job): Promise<Reading | "unknown_reader"> {
  if (assignment && !readers.has(readerId)) {
    const functions = assignment.module ? (await importProgram(assignment.module)).functions : {};
    readers.set(readerId, createReader(assignment.task, functions));
  }
  return (page && readers.get(readerId)?.(page)) ?? "unknown_reader";
}
