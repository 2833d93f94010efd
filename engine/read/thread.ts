// The code that runs in a reading thread. It answers its pages one at a time, in the order in which they came.
import { parentPort, workerData } from "node:worker_threads";
import { createReader } from "../../spider/page/reader.ts";
import { importProgram } from "../../spider/program.ts";
import type { Page, Reading } from "../../spider/reading.ts";
import type { Task } from "../../spider/task/task.ts";
import { type PackedReading, pack } from "./packed.ts";

export interface Assignment {
  task: Task;
  /** The URL of the module that holds the task's functions. */
  module: string | null;
  /** Tenants share the threads fairly. */
  tenant?: string;
}

/** The assignment comes with a reader's first page. An order with no page ends the reader. */
export interface Order {
  readerId: number;
  assignment?: Assignment;
  page?: Page;
}

/** A message costs a wake-up on the other side, so orders and readings travel in batches. */
export type Reply = PackedReading[] | "ready";

/** The longest that a reading waits for those after it, unless the next is slow. */
const GATHER_MS = 5;

const readers = new Map<number, (page: Page) => Promise<Reading>>();
/** Counts the pages that it has begun, where its owner can see that even while it hangs. */
const begun = workerData as Int32Array;
const reply = (message: Reply): void => parentPort?.postMessage(message);

async function carryOut(orders: Order[]): Promise<void> {
  let readings: PackedReading[] = [];
  let repliedAt = performance.now();
  for (const { readerId, assignment, page } of orders) {
    if (!page) {
      readers.delete(readerId);
      continue;
    }
    Atomics.add(begun, 0, 1);
    if (assignment) {
      const functions = assignment.module ? (await importProgram(assignment.module)).functions : {};
      readers.set(readerId, createReader(assignment.task, functions));
    }
    const read = readers.get(readerId);
    if (!read) throw new Error(`reader ${readerId} is unknown`);
    readings.push(pack(await read(page)));
    if (performance.now() - repliedAt < GATHER_MS) continue;
    reply(readings);
    [readings, repliedAt] = [[], performance.now()];
  }
  if (readings.length) reply(readings);
}

// An error ends the thread, and its owner fails the page in hand.
let last = Promise.resolve();
parentPort?.on("message", (orders: Order[]) => {
  last = last.then(() => carryOut(orders));
});
reply("ready");
