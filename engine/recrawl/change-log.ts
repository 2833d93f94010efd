import { setImmediate } from "node:timers/promises";
import type { Change, Changes } from "../changes.ts";
import type { Run } from "../run.ts";

const PAGE = 2000;

/** The item, with `_change` after its other fields. */
function changeJson({ json, kind }: Change): string {
  return `${json.slice(0, -1)}${json === "{}" ? "" : ","}"_change":"${kind}"}`;
}

/** A run's changes as JSON texts, in batches, as far as the run had got when it was read. */
export async function* readChanges(changes: Changes, run: Run): AsyncGenerator<string[]> {
  const parts = [
    ["ofItems", run.counts.items],
    ["removed", run.status === "SUCCEEDED" ? Number.POSITIVE_INFINITY : 0],
  ] as const;
  for (const [part, upTo] of parts) {
    for (let after = 0; after < upTo; await setImmediate()) {
      const page = await changes[part](run.id, { after, limit: Math.min(PAGE, upTo - after) });
      if (page.last === after) break;
      after = page.last;
      if (page.changes.length) yield page.changes.map(changeJson);
    }
  }
}
