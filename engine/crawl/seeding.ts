import { setImmediate } from "node:timers/promises";
import { InputError } from "../../spider/input-error.ts";
import type { Link } from "../../spider/request.ts";
import { countUrls } from "../../spider/task/ranges.ts";
import { seedLinks } from "../../spider/task/seeds.ts";
import type { Task } from "../../spider/task/task.ts";
import type { Log } from "../log.ts";
import { ViewQueue } from "./view-queue.ts";
import type { Run } from "../ports/run.ts";
import type { Store } from "../ports/store.ts";
import { QuotaError } from "../ports/errors.ts";
import { TenantQueue } from "./tenant-queue.ts";
import { sleep } from "../timers.ts";
import type { JsonObject } from "../../spider/json.ts";
import { createRouter } from "../../spider/router.ts";

const STARTS_AT_ONCE = 1000;

const ROOM_POLL_MS = 500;
/** So many seeds go into the transaction that opens the run, which many runs can share. */
const FEW_SEEDS = 20;

/** Puts a run's seeds into its ledger and opens it to workers. If it is cut short, it can be done again from the start. */
export async function seedRun(
  store: Store,
  run: Run,
  task: Task,
  log: Log,
  stop: AbortSignal,
  { turns = new TenantQueue(), views = new ViewQueue(store, log, stop) } = {},
): Promise<void> {
  await views.publish(run, task);
  const whenRoom = async (add: () => Promise<unknown>): Promise<void> => {
    while (!stop.aborted && !(await hadRoom(add()))) await sleep(ROOM_POLL_MS, stop);
  };
  let few: Link[] = [];
  for await (const batch of seedsOf(store, run, task)) {
    const seeds = [...few, ...batch];
    few = seeds.length <= FEW_SEEDS ? seeds : [];
    if (few.length) continue;
    await whenRoom(() => turns.take(run.tenant, () => store.runs.addSeeds(run.id, seeds)));
    await setImmediate();
    if (stop.aborted) return;
  }
  await whenRoom(() => store.runs.finishSeeding(run, few));
}

/** All the task's seeds if they are few, are written in it and are quickly made; else null. */
export async function fewSeedsOf(task: Task): Promise<Link[] | null> {
  const count = task.seeds.reduce((sum, { url }) => sum + countUrls(url), task.sitemaps.length);
  if (task.seedsFile || count > FEW_SEEDS) return null;
  const collect = async (): Promise<Link[]> => {
    const links: Link[] = [];
    for await (const batch of seedLinks(task)) links.push(...batch);
    return links;
  };
  // `seedRun` meets the same error, and reports it.
  return Promise.race([collect().catch(() => null), setImmediate(null)]);
}

async function* seedsOf(store: Store, { tenant, archiveRunId }: Run, task: Task): AsyncGenerator<Link[]> {
  yield* seedLinks(task, (list) => uploaded(store, tenant, list));
  if (archiveRunId) yield* archivedStarts(store, archiveRunId, task);
}

function hadRoom(adding: Promise<unknown>): Promise<boolean> {
  return adding.then(
    () => true,
    (error) => (error instanceof QuotaError ? false : Promise.reject(error)),
  );
}

async function* uploaded(store: Store, tenant: string, list: string): AsyncGenerator<string> {
  for (let part = 0; ; part += 1) {
    const urls = await store.seedLists.get(tenant, list, part);
    if (urls) yield* urls;
    else if (part === 0) throw new InputError(`seeds_file: no list "${list}" has been uploaded`);
    else return;
  }
}

/**
 * The pages at which the archived crawl started, for the rules of `task`. They include what came from a broker or
 * through the API, which no task names. None if the seeds have been edited: the new ones then say where to start.
 */
async function* archivedStarts(store: Store, runId: number, task: Task): AsyncGenerator<Link[]> {
  if (seedSettings(await store.runs.definition(runId)) !== seedSettings(task.definition)) return;
  const route = createRouter(task);
  const rules = new Set(task.rules.map(({ name }) => name));
  for (let after = 0; ; ) {
    const starts = await store.archives.starts(runId, { after, limit: STARTS_AT_ONCE });
    if (!starts.length) return;
    yield starts.map(({ link }) => {
      const { url, rule, ruleNamed, carry, fetcher } = link;
      return route(new URL(url), { rule: ruleNamed && rules.has(rule) ? rule : null, payload: link, carry, fetcher });
    });
    after = starts.at(-1)!.id;
  }
}

function seedSettings({ seeds, seeds_file: file, sitemaps }: JsonObject): string {
  return JSON.stringify([seeds, file, sitemaps]);
}
