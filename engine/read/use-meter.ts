import type { WorkerPerformance } from "node:worker_threads";

/** Each call gives the share of the time since the last one that the thread was at work. */
export function useMeter(thread: WorkerPerformance): () => number {
  let last = thread.eventLoopUtilization();
  return () => {
    const before = last;
    last = thread.eventLoopUtilization();
    return thread.eventLoopUtilization(last, before).utilization;
  };
}
