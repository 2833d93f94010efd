import { titlesOf } from "../crawl/project.ts";
import { startSite } from "../support/site.ts";

/** A webhook's receiver. `answer` gives a batch's status, or nothing for 200; `rows` holds what it took, by id. */
export async function startReceiver(answer: (batch, hit, response) => unknown = () => {}) {
  const batches = [];
  const rows = new Map();
  const site = await startSite(async (hit, response) => {
    const batch = JSON.parse(hit.body);
    batches.push(batch);
    const reply = (await answer(batch, hit, response)) ?? 200;
    if (reply === 200) for (const { id, data } of batch.items) rows.set(id, data);
    return typeof reply === "number" ? { status: reply } : reply;
  });
  return { ...site, batches, rows, titles: () => titlesOf([...rows.values()]) };
}

export const NEVER = new Promise(() => {});
