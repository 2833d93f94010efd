import { cpus } from "node:os";
import { sum } from "./proc.mjs";

const SAMPLE_MS = 100;

function sample() {
  const times = cpus().map((cpu) => cpu.times);
  return { at: Date.now(), idleMs: sum(times.map(({ idle }) => idle)), allMs: sum(times.flatMap(Object.values)) };
}

/** `busyShare` is the part of all the cores' time that was not idle, between two moments of the watch. */
export function watchMachine() {
  const samples = [sample()];
  const timer = setInterval(() => samples.push(sample()), SAMPLE_MS);
  return {
    stop: () => clearInterval(timer),
    busyShare(from, to) {
      const [first, last] = [samples.findLast(({ at }) => at <= from), samples.find(({ at }) => at >= to) ?? sample()];
      return 1 - (last.idleMs - first.idleMs) / (last.allMs - first.allMs);
    },
  };
}
