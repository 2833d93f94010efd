import type { Archives } from "../engine/archive/archives.ts";
import type { Blobs } from "../engine/blobs.ts";
import { Crawl } from "../engine/crawl.ts";
import { startHeartbeat } from "../engine/heartbeat.ts";
import { readItems } from "../engine/item-log.ts";
import type { Item } from "../engine/items.ts";
import { SILENT } from "../engine/log.ts";
import type { PageReader } from "../engine/read/page-reader.ts";
import { withoutCredentials } from "../engine/request-headers.ts";
import { RunScope } from "../engine/scope.ts";
import { keepSecrets } from "../engine/secrets/keeper.ts";
import { hideInJson } from "../engine/secrets/shown.ts";
import type { SecretSource } from "../engine/secrets/values.ts";
import { DEFAULT_TENANT, type Store } from "../engine/store.ts";
import { type RequestReport, reportRequest } from "../master/reports.ts";
import { InputError } from "../spider/input-error.ts";
import type { JsonObject } from "../spider/json.ts";
import type { Probe } from "../spider/reading.ts";
import type { Link } from "../spider/request.ts";
import { createRouter } from "../spider/router.ts";
import { offlineTask } from "../spider/task/offline.ts";
import { seedLinks } from "../spider/task/seeds.ts";
import type { Task } from "../spider/task/task.ts";
import { parseHttpUrl, withoutPasswords } from "../spider/url.ts";
import { openSqlite } from "../storage/sql/sqlite.ts";
import { openStore } from "../storage/store.ts";
import { type ChromeConfig, checkChrome } from "./chrome.ts";
import { equip } from "./equip.ts";
import type { Program } from "./program.ts";

export interface Trial {
  request: RequestReport;
  /** The rule that read the page, after redirects. */
  rule: string;
  items: Item[];
  links: (Pick<Link, "url" | "method" | "rule" | "body" | "carry"> & { refused: string })[];
  /** The paths, within the rule, of the sources that found nothing. */
  unmatched: string[];
}

/** One run's archive, which the trial only reads. */
export interface TrialArchive {
  runId: number;
  archives: Pick<Archives, "find">;
  blobs: Pick<Blobs, "read">;
}

export interface TrialOptions {
  chrome?: ChromeConfig;
  secrets?: SecretSource;
  /** With one, no site is asked for anything. */
  archive?: TrialArchive;
}

const NO_SECRETS: SecretSource = { secrets: { get: async () => null }, vault: null, tenant: DEFAULT_TENANT };

/** Crawls one page on a store in memory, so that it meets robots.txt, redirects and limits just as in a run. */
export async function tryPage(
  given: Program,
  address: string,
  ruleName: string | undefined,
  { chrome, secrets = NO_SECRETS, archive }: TrialOptions = {},
): Promise<Trial> {
  const program = archive
    ? { ...given, task: offlineTask(given.task) }
    : { ...given, task: { ...given.task, archive: null } };
  const { task } = program;
  checkChrome(task, chrome, SILENT);
  const scope = new RunScope(task);
  const { seed, trusted } = await seedFor(program, address, ruleName, scope);
  const keeper = await keepSecrets(task, secrets, () => trusted);
  const store = await openStore(await openSqlite(":memory:"));
  const { fetching } = keeper.task;
  // A trial stores nothing, pictures included.
  const equipment = await equip(
    { ...program, task: keeper.task },
    {
      chrome,
      blobs: {
        put: async () => {},
        get: async () => null,
        read: async (...asked) => archive?.blobs.read(...asked) ?? null,
      },
      log: SILENT,
    },
  );
  const heartbeat = await startHeartbeat(store.processes, "try", SILENT);
  let seen: { rule: string; links: Link[]; probes: Probe[] } = { rule: seed.rule, links: [], probes: [] };
  const read: PageReader = async (page, signal) => {
    const reading = await equipment.read(page, signal);
    if (!("links" in reading) || page.request.kind !== "page") return reading;
    seen = { rule: page.request.rule, links: reading.links, probes: reading.probes };
    return { ...reading, links: [] };
  };
  try {
    const ref = { tenant: DEFAULT_TENANT, name: task.name };
    await store.tasks.save(ref, trialDefinition(task));
    const { run } = await store.runs.start(ref, { local: true });
    await store.runs.addSeeds(run.id, [seed]);
    for (const change of ["seeded", "assign"] as const) await store.runs.change(run.id, change);
    const options = {
      store: archive ? readingFrom(archive, store, task) : store,
      runId: run.id,
      processId: heartbeat.processId,
      log: SILENT,
      capacity: () => 1,
      drainMs: 0,
    };
    const visiting = trusted ? keeper.task : { ...keeper.task, fetching: withoutCredentials(fetching) };
    await new Crawl(keeper.protect({ ...equipment, ...options, task: visiting, read })).run(
      new AbortController().signal,
    );

    const record = (await store.ledger.requests(run.id, {}, { after: "", limit: 1 }))[0]?.request;
    if (!record) throw new Error("the trial's request is not in its ledger");
    const items: Item[] = [];
    const { counts } = (await store.runs.get(run.id)) ?? run;
    for await (const batch of readItems(store.ledger, run.id, counts.items)) {
      items.push(...batch.map((json) => JSON.parse(json) as Item));
    }
    const links = seen.links.map((link) => {
      const { url, method, rule, body, carry } = link;
      return { url: withoutPasswords(url), method, rule, body, carry, refused: scope.refusal(link) ?? "" };
    });
    const unmatched = seen.probes.filter(({ tried, found }) => tried > 0 && found === 0).map(({ path }) => path);
    return hideInJson(
      { request: reportRequest(record), rule: seen.rule, items, links, unmatched },
      keeper.redactor.hide,
    );
  } finally {
    await heartbeat.stop();
    await equipment.close();
    await store.close();
  }
}

/** One attempt, since whoever tries a page wants to hear of a failure now; and a run that ends. */
function trialDefinition({ definition, archive }: Task): JsonObject {
  const { standing: _standing, intake: _intake, ...ending } = definition;
  const once: JsonObject = { ...ending, retry: { max_attempts: 1 } };
  if (archive !== "read") return once;
  const { login: _login, limits: _limits, ...rest } = once;
  return { ...rest, respect_robots_txt: false, rate_limit: "none", politeness_delay: 0, wait_time: 0 };
}

/** Gives each lease its record, as the store does for a re-extraction. */
function readingFrom({ runId, archives }: TrialArchive, store: Store, task: Task): Store {
  return {
    ...store,
    frontier(options) {
      const frontier = store.frontier(options);
      return {
        settle: (batch) => frontier.settle(batch),
        async claim(ask) {
          const claim = await frontier.claim(ask);
          for (const lease of claim.grants.flatMap(({ leases }) => leases))
            lease.archived = (await archives.find(runId, task, lease)) ?? undefined;
          return claim;
        },
      };
    },
  };
}

/** A URL that is one of the task's seeds keeps that seed's rule, method and body. Fills `scope` on the way. */
async function seedFor(
  { task }: Program,
  address: string,
  ruleName: string | undefined,
  scope: RunScope,
): Promise<{ seed: Link; trusted: boolean }> {
  const url = parseHttpUrl(address);
  if (!url) throw new InputError(`"${address}" is not a whole http(s) URL`);
  const names = task.rules.map(({ name }) => name);
  if (ruleName !== undefined && !names.includes(ruleName))
    throw new InputError(`--rule: "${ruleName}" is none of ${names.join(", ")}`);
  const route = createRouter(task);
  const plain = route(url);
  let known: Link | undefined;
  for await (const seeds of seedLinks(task)) {
    scope.addSeedOrigins(seeds.map((seed) => new URL(seed.url).origin));
    known ??= seeds.find((seed) => seed.kind === "page" && seed.url === plain.url);
  }
  const trusted = scope.trusts(url);
  scope.addSeedOrigins([url.origin]);
  const seed =
    ruleName === undefined ? (known ?? plain) : route(url, { rule: ruleName, payload: known, carry: known?.carry });
  return { seed, trusted };
}
