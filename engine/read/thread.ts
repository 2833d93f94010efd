// The code that runs in a reading thread. It answers its pages one at a time, in the order in which they came.
import { parentPort } from "node:worker_threads";
import { createReader } from "../../spider/page/reader.ts";
import { importProgram } from "../../spider/program.ts";
import type { Page, Reading } from "../../spider/reading.ts";
import type { Task } from "../../spider/task/task.ts";
import { type PackedReading, pack } from "./packed.ts";

export interface Assignment {
  task: Task;
  /** The URL of the module that holds the task's functions. */
  module: string | null;
}

/** The assignment comes with a reader's first page. An order with no page ends the reader. */
export interface Order {
  readerId: number;
  assignment?: Assignment;
  page?: Page;
}

export type Reply = PackedReading | "ready";

const readers = new Map<number, (page: Page) => Promise<Reading>>();
const reply = (message: Reply): void => parentPort?.postMessage(message);

async function carryOut({ readerId, assignment, page }: Order): Promise<void> {
  if (assignment) {
    const functions = assignment.module ? (await importProgram(assignment.module)).functions : {};
    readers.set(readerId, createReader(assignment.task, functions));
  }
  const read = readers.get(readerId);
  if (!page) readers.delete(readerId);
  else if (read) reply(pack(await read(page)));
  else throw new Error(`reader ${readerId} is unknown`);
}

// An error ends the thread, and its owner fails the page in hand.
let last = Promise.resolve();
parentPort?.on("message", (order: Order) => {
  last = last.then(() => carryOut(order));
});
reply("ready");
