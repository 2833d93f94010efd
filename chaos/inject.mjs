// Carries out a plan. Faults overlap freely, but the kills and freezes of one process take turns, so that each is felt.
import { setTimeout as sleep } from "node:timers/promises";
import { readJsonLines } from "./logs.mjs";
import { describeFault, LEADER, MASTERS } from "./plan.mjs";

/** Resolves when the last fault is mended. `note` hears of each as it begins, with whom it hit. */
export async function inject(plan, { processes, relays }, note) {
  const startedAt = performance.now();
  const turns = new Map();
  const halted = new Set();

  /** The master that last took office or, while that is down, the one that is about to. */
  function leader() {
    const epochOf = (id) => readJsonLines(processes[id].log).findLast(({ message }) => message === "Leading")?.epoch;
    const ranked = MASTERS.toSorted((a, b) => (epochOf(b) ?? 0) - (epochOf(a) ?? 0));
    return ranked.find((id) => !halted.has(id)) ?? ranked[0];
  }

  const begin = (fault) => note(describeFault({ ...fault, atMs: performance.now() - startedAt }));

  async function halt(fault) {
    const { kind, target, forMs } = fault;
    begin(fault);
    halted.add(target);
    await processes[target].kill(kind === "kill" ? "SIGKILL" : "SIGSTOP");
    await sleep(forMs);
    if (kind === "kill") processes[target].launch();
    else await processes[target].kill("SIGCONT");
    halted.delete(target);
  }

  async function cut(fault) {
    const { kind, target, links, forMs } = fault;
    begin(fault);
    const hit = relays.filter(({ from, to, link }) =>
      links ? from === target && links.includes(link) : to === target,
    );
    const mends = hit.map((relay) => relay.cut(kind));
    await sleep(forMs);
    for (const mend of mends) mend();
  }

  await Promise.all(
    plan.map(async (planned) => {
      await sleep(planned.atMs);
      const fault = { ...planned, target: planned.target === LEADER ? leader() : planned.target };
      if (fault.kind !== "kill" && fault.kind !== "freeze") return cut(fault);
      const turn = Promise.resolve(turns.get(fault.target)).then(() => halt(fault));
      turns.set(fault.target, turn);
      return turn;
    }),
  );
}
