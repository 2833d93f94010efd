import { fillDrops } from "../engine/recrawl/fill-drops.ts";
import type { Fill, Run } from "../engine/run.ts";
import type { Store } from "../engine/store.ts";

/** What a run's owner should look at, although nothing has failed. */
export async function warningsOf(store: Store, run: Run): Promise<string[]> {
  return [...quotaWarningsOf(run), ...missWarningsOf(run), ...(await dropWarningsOf(store, run))];
}

function quotaWarningsOf({ heldTo: { intervalMs, hostConcurrency } }: Run): string[] {
  const held = [
    intervalMs && `rate_limit is held to one request in ${Number(intervalMs.toPrecision(4))} ms`,
    hostConcurrency && `host_concurrency is held to ${hostConcurrency}`,
  ];
  return held.flatMap((text) => (text ? `${text} by the tenant's quota` : []));
}

/** Whether a `when` holds is no sign of a mistake. */
function isTelling({ path }: Fill): boolean {
  return !/^follow\[\d+\]\.when/.test(path);
}

async function dropWarningsOf(store: Store, { baseId, fills }: Run): Promise<string[]> {
  const base = baseId && fills.length ? await store.runs.get(baseId) : null;
  const rate = ({ tried, found }: Fill): string => `${Math.round((100 * found) / tried)}% (${found} of ${tried})`;
  return fillDrops(fills.filter(isTelling), base?.fills ?? []).map(
    ({ now, before }) =>
      `rules.${now.rule}.${now.path}: its fill rate fell from ${rate(before)} in run ${baseId} to ${rate(now)}; has the site changed?`,
  );
}

function missWarningsOf({ fills }: Run): string[] {
  return fills
    .filter((fill) => fill.tried > 0 && fill.found === 0 && isTelling(fill))
    .map(
      ({ rule, path, tried }) =>
        `rules.${rule}.${path} never matched (tried ${tried === 1 ? "once" : `${tried} times`})`,
    );
}
