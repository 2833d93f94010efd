// A trial crawls one page on a store in memory, so that robots.txt, redirects and logins apply just as in a run.
import { isJsonObject, type JsonObject } from "../../spider/json.ts";
import type { Probe } from "../../spider/reading.ts";
import type { Link } from "../../spider/request.ts";
import type { Task } from "../../spider/task/task.ts";
import { Crawl } from "../crawl/crawl.ts";
import type { CrawlDependencies } from "../crawl/dependencies.ts";
import type { CrawlParts } from "../crawl/parts.ts";
import { startHeartbeat } from "../crawl/heartbeat.ts";
import { readItems } from "../delivery/item-log.ts";
import type { Item } from "../response/items.ts";
import type { RequestRecord } from "../ports/ledger.ts";
import { SILENT } from "../log.ts";
import type { PageReader } from "../read/page-reader.ts";
import { withoutCredentials } from "../request/headers.ts";
import type { SecretScope } from "../secrets/secret-scope.ts";
import type { Store } from "../ports/store.ts";
import { DEFAULT_TENANT } from "../ports/tenancy.ts";
import { describeLink, describeProbes, type Findings, type ShownLink } from "./findings.ts";
import type { TrialStart } from "./start.ts";

/** The result of a trial. It may hold secrets: pass it through the secret scope's redactor before showing it. */
export interface TrialResult extends Findings {
  request: RequestRecord;
  /** The rule that read the page, after redirects. */
  rule: string;
  items: Item[];
  links: (ShownLink & { refused: string })[];
}

/** A trial stores nothing, pictures included. */
export const NO_BLOBS: CrawlDependencies["blobs"] = {
  put: async () => {},
  get: async () => null,
  read: async () => null,
};

/** What a trial runs on. A machine's own commands and a server's previews each provide it in their way. */
export interface TrialSetup {
  secretScope: SecretScope;
  /** Built for the secret scope's task. */
  dependencies: CrawlDependencies;
  /** An empty store, which the caller discards afterwards. */
  scratch: Store;
  /** Whether the scratch store enforces the rate limits. If not, the fetcher must enforce them, or send no requests. */
  paced: boolean;
  /** Changes the crawl's parts just before it starts. It sees secrets as tokens, as the rules do. */
  adapt?: (options: CrawlParts) => CrawlParts;
  stop: AbortSignal;
}

/** Starts a run on the scratch store, and passes `work` the parts of its crawl. A `standing` run waits for more seeds. */
export async function withTrialRun<T>(
  { secretScope, dependencies, scratch: store, paced, adapt = (same) => same }: TrialSetup,
  { seeds, standing }: { seeds: Link[]; standing: boolean },
  work: (parts: CrawlParts) => Promise<T>,
): Promise<T> {
  const ref = { tenant: DEFAULT_TENANT, name: secretScope.task.name };
  await store.tasks.save(ref, { ...trialDefinition(secretScope.task, paced), standing });
  const { run } = await store.runs.start(ref, { local: true });
  if (seeds.length) await store.runs.addSeeds(run.id, seeds);
  for (const change of ["seeded", "assign"] as const) await store.runs.change(run.id, change);
  const heartbeat = await startHeartbeat(store.processes, "trial", SILENT);
  try {
    const own = { store, runId: run.id, processId: heartbeat.processId, log: SILENT, capacity: () => 1, drainMs: 0 };
    return await work(adapt(secretScope.protect({ ...dependencies, ...own })));
  } finally {
    await heartbeat.stop();
  }
}

export async function runTrial(setup: TrialSetup, { seed, scope, trusted }: TrialStart): Promise<TrialResult> {
  const { secretScope, dependencies, scratch: store, stop } = setup;
  let seen: { rule: string; links: Link[]; probes: Probe[] } = { rule: seed.rule, links: [], probes: [] };
  const read: PageReader = async (page, signal) => {
    const reading = await dependencies.read(page, signal);
    if (!("links" in reading) || page.request.kind !== "page") return reading;
    seen = { rule: page.request.rule, links: reading.links, probes: reading.probes };
    return { ...reading, links: [] };
  };

  const { task: own } = secretScope;
  const task = trusted ? own : { ...own, fetching: withoutCredentials(own.fetching) };
  const watched = { ...setup, dependencies: { ...dependencies, task, read } };
  const runId = await withTrialRun(watched, { seeds: [seed], standing: false }, async (parts) => {
    await new Crawl(parts).run(stop);
    return parts.runId;
  });

  const request = (await store.ledger.requests(runId, {}, { after: "", limit: 1 }))[0]?.request;
  if (!request) throw new Error("the trial's request is not in its ledger");
  const items: Item[] = [];
  const { counts } = (await store.runs.get(runId))!;
  for await (const batch of readItems(store.ledger, runId, counts.items))
    items.push(...batch.map((json) => JSON.parse(json) as Item));
  const links = seen.links.map((link) => ({ ...describeLink(link), refused: scope.refusal(link) ?? "" }));
  return { request, rule: seen.rule, items, links, ...describeProbes(seen.rule, seen.probes) };
}

/** The task as a trial runs it: without retries, so that a failure shows at once. */
function trialDefinition({ definition, archive }: Task, paced: boolean): JsonObject {
  const { intake: _intake, max_depth: _depth, max_pages: _pages, ...ending } = definition;
  const once: JsonObject = { ...ending, retry: { max_attempts: 1 } };
  // With only one account, a blocked login is not rested in favour of another.
  if (isJsonObject(once.login) && Array.isArray(once.login.accounts))
    once.login = { ...once.login, accounts: once.login.accounts.slice(0, 1) };
  if (paced) return once;
  const { limits: _limits, ...unlimited } = once;
  const unpaced: JsonObject = {
    ...unlimited,
    rate_limit: "none",
    domain_rate_limit: "none",
    politeness_delay: 0,
    wait_time: 0,
  };
  if (archive !== "read") return unpaced;
  const { login: _login, ...rest } = unpaced;
  return { ...rest, respect_robots_txt: false };
}
