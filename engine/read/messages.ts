// What passes between a reading thread and its owner.
import type { Page, Reading } from "../../spider/reading.ts";
import { encodeLinks, noteEncoded } from "../recrawl/link-list.ts";
import type { Task } from "../../spider/task/task.ts";
import type { HookAnswer, HookCall } from "../../spider/script/hook-call.ts";
import type { LinkReceiver, LinkSender, PackedLinks } from "./link-channel.ts";

export interface PackedReading {
  /** Without its links. */
  reading: Reading;
  links?: PackedLinks;
  /** The links as they are stored. */
  encoded?: Uint8Array;
}

export function pack(reading: Reading, sender: LinkSender): PackedReading {
  if (!("links" in reading)) return { reading };
  const encoded = encodeLinks(reading.links);
  return { reading: { ...reading, links: [] }, links: sender.pack(reading.links), encoded };
}

export function unpack({ reading, links, encoded }: PackedReading, receiver: LinkReceiver): Reading {
  if (!("links" in reading)) return reading;
  reading.links = receiver.unpack(links!);
  noteEncoded(reading.links, encoded!);
  return reading;
}

/** Indexes into the Int32Array that a thread shares with its owner, who can read it even while the thread hangs. */
export const SIGNAL = {
  /** Counts the jobs that the thread has begun. */
  begun: 0,
  /** Counts the starts and ends of scripts, so it is odd while one runs. */
  scripts: 1,
  /** 1 while the owner has taken back the jobs that the thread has not begun. */
  recalled: 2,
  /** The thread's id for `cpuClock`. It is set before the thread says that it is ready. */
  threadId: 3,
};

export interface Assignment {
  task: Task;
  /** The URL of the module that holds the task's functions. */
  module: string | null;
  /** Tenants share the threads fairly. A task without one has them to itself. */
  tenant?: string;
}

export type Work = Page | HookCall;

/** The assignment comes with a reader's first job. A message with no work ends the reader. */
export interface ThreadMessage {
  readerId: number;
  assignment?: Assignment;
  work?: Work;
}

/** Null for a job that was recalled. */
export type Done = ((PackedReading | { answer: HookAnswer }) & { ms?: number }) | null;

/** Each message wakes the other side, so jobs and readings travel in batches. */
export type Reply = Done[] | "ready";
