// Promise 2, by the site's log: each host keeps to the highest limits of its tasks, and each task to its own.
import { LINES, lineOf } from "../tasks.mjs";

/** A request may start 40 ms after its slot on a shared host. The rest is for its way to the site on a busy machine. */
export const JITTER_MS = 100;

function* budgets({ hits, crawls }) {
  for (const host of new Set(Object.values(LINES).map((line) => line.host))) {
    const lines = Object.values(LINES).filter((line) => line.host === host);
    yield {
      name: `the host ${host}`,
      perSecond: Math.max(...lines.map(({ perSecond }) => perSecond ?? Infinity)),
      connections: Math.max(...lines.map(({ connections }) => connections)),
      hits: hits.filter((hit) => hit.host === host),
    };
  }
  for (const { name } of crawls) {
    const { host, perSecond, connections } = lineOf(name);
    const own = hits.filter((hit) => hit.task === name && hit.host === host);
    yield { name: `the task ${name}`, perSecond: perSecond ?? Infinity, connections, hits: own };
  }
}

/** Of all windows, the one that is shortest for its requests: `lackMs` longer, it would hold `rate × T + 1`. */
function tightestWindow({ hits, perSecond }) {
  const sorted = hits.toSorted((a, b) => a.at - b.at);
  const intervalMs = 1000 / perSecond;
  let worst = { lackMs: 0 };
  let first = 0;
  const lackOf = (from, to) => (to - from) * intervalMs - (sorted[to].at - sorted[from].earliest);
  for (const last of sorted.keys()) {
    if (lackOf(last, last) > lackOf(first, last)) first = last;
    const lackMs = lackOf(first, last);
    if (lackMs > worst.lackMs)
      worst = { lackMs, count: last - first + 1, from: sorted[first].earliest, to: sorted[last].at };
  }
  return worst;
}

/** The least allowance under which the whole log would pass. */
export const jitterNeededMs = (evidence) =>
  Math.max(...[...budgets(evidence)].map((each) => tightestWindow(each).lackMs));

export function* withinRate(evidence) {
  for (const budget of budgets(evidence)) {
    const { lackMs, count, from, to } = tightestWindow(budget);
    if (lackMs > JITTER_MS)
      yield `${budget.name}, at ${budget.perSecond} a second, had ${count} requests in the ${Math.round(to - from)} ms from ${timeOf(from)}`;
  }
}

/** No allowance: a late stamp can only make a request look shorter. */
export function* withinConnections(evidence) {
  for (const { name, hits, connections } of budgets(evidence)) {
    let open = [];
    for (const hit of hits.toSorted((a, b) => a.at - b.at)) {
      open = [...open.filter(({ end }) => end > hit.at), hit];
      if (open.length <= connections) continue;
      yield `${name} had ${open.length} requests open at ${timeOf(hit.at)}, and may have ${connections}`;
      break;
    }
  }
}

const timeOf = (at) => new Date(at).toISOString();
