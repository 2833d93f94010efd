// Promises 1, 3 and 5: the right items, once each, wherever the task runs.
import { pagesOf } from "../site/pages.mjs";
import { lineOf } from "../tasks.mjs";

/** About twice what a worker needs here. */
export const MEMORY_LIMIT_BYTES = 500 * 2 ** 20;

const identity = ({ _url, price }) => `${_url} at ${price}`;
const content = ({ _url, name, price, shelf }) => JSON.stringify({ _url, name, price, shelf });
const rightItems = (name, origins) => [...pagesOf(name, origins).values()].flatMap(({ items }) => items);

/** Each key that the two lists have a different number of times, with both numbers. */
function differences(first, second) {
  const counts = new Map([...first, ...second].map((key) => [key, [0, 0]]));
  for (const [side, keys] of [first, second].entries()) for (const key of keys) counts.get(key)[side] += 1;
  return [...counts].filter(([, [a, b]]) => a !== b);
}

export function* exactlyOnce({ crawls, origins }) {
  for (const { name, items } of crawls) {
    for (const [item, [stored, due]] of differences(items.map(identity), rightItems(name, origins).map(identity)))
      yield `${item} is stored ${stored} times, not ${due}`;
  }
}

/** A sink is promised each item at least once. */
export function* delivered({ crawls, hits }) {
  for (const { name, items } of crawls.filter((crawl) => lineOf(crawl.name).sink)) {
    const taken = new Set(hits.flatMap((hit) => (hit.task === name && hit.delivered?.map(content)) || []));
    for (const [item, [stored]] of differences([...new Set(items.map(content))], [...taken]))
      yield stored ? `the webhook never got ${item}` : `the webhook got ${item}, which is not stored`;
  }
}

export function* sameOnLaptop({ crawls, laptop }) {
  const whole = (item) => JSON.stringify({ ...item, _fetched_at: undefined });
  for (const [name, items] of Object.entries(laptop)) {
    const onCluster = crawls.find((crawl) => crawl.name === name)?.items ?? [];
    for (const [item, [here, there]] of differences(items.map(whole), onCluster.map(whole)))
      yield `${item} is ${here} times on SQLite, and ${there} times on the cluster`;
  }
}

export function* rightValues({ crawls, origins }) {
  for (const { name, items } of crawls) {
    const right = new Map(rightItems(name, origins).map((item) => [identity(item), content(item)]));
    for (const item of items) {
      const due = right.get(identity(item));
      if (due && due !== content(item)) yield `${content(item)} should be ${due}`;
    }
  }
}

export function* boundedMemory({ peakBytes }) {
  for (const [id, bytes] of Object.entries(peakBytes)) {
    if (bytes === 0) yield `the memory of ${id} was never measured`;
    if (bytes > MEMORY_LIMIT_BYTES) yield `${id} grew to ${Math.round(bytes / 2 ** 20)} MB`;
  }
}
