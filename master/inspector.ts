import { readItems } from "../engine/item-log.ts";
import { REQUEST_STATES, type RequestState } from "../engine/ledger.ts";
import type { Run } from "../engine/run.ts";
import type { Cursor, SavedTask, Store } from "../engine/store.ts";
import { InputError } from "../spider/input-error.ts";
import { normalizeUrl, parseHttpUrl } from "../spider/url.ts";
import { type RequestReport, type RunReport, reportRequest, reportRun, timeOf } from "./reports.ts";

/** A task or run that was asked for does not exist. */
export class NotFoundError extends InputError {
  override name = "NotFoundError";
}

/** An empty cursor asks for the first page, and an empty `next_cursor` marks the last. */
export interface Paging {
  cursor?: string;
  limit?: number;
}

/** The task's latest run, unless `run_id` names another. */
export interface RunChoice {
  name: string;
  run_id?: number;
}

export interface RequestQuery extends RunChoice, Paging {
  state?: string;
  reason?: string;
  url?: string;
}

export interface TaskSummary {
  name: string;
  version: number;
  updated_at: string;
  latest_run: RunReport | null;
}

const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 1000;

/** Answers one tenant's questions from the store alone, so it needs no leader. */
export class Inspector {
  readonly #store: Store;
  readonly #tenant: string;

  constructor(store: Store, tenant: string) {
    this.#store = store;
    this.#tenant = tenant;
  }

  async task(name: string): Promise<SavedTask> {
    const task = await this.#store.tasks.get({ tenant: this.#tenant, name });
    if (!task) throw new NotFoundError(`there is no task "${name}"`);
    return task;
  }

  async run({ name, run_id: id }: RunChoice): Promise<Run> {
    const run = await (id ? this.#store.runs.get(id) : this.#store.runs.latest({ tenant: this.#tenant, name }));
    if (run?.tenant === this.#tenant && run.task === name) return run;
    await this.task(name);
    throw new NotFoundError(id ? `task "${name}" has no run ${id}` : `task "${name}" has not run yet`);
  }

  async listTasks(paging: Paging): Promise<{ tasks: TaskSummary[]; next_cursor: string }> {
    const limit = limitOf(paging);
    const saved = await this.#store.tasks.list(this.#tenant, { after: paging.cursor ?? "", limit });
    const tasks: TaskSummary[] = [];
    for (const task of saved) tasks.push(await this.summarize(task));
    return { tasks, next_cursor: saved[limit - 1]?.name ?? "" };
  }

  async summarize({ name, version, updatedAt, latestRunId }: SavedTask): Promise<TaskSummary> {
    const run = latestRunId === null ? null : await this.#store.runs.get(latestRunId);
    return { name, version, updated_at: timeOf(updatedAt), latest_run: run && (await reportRun(this.#store, run)) };
  }

  async getStatus(choice: RunChoice): Promise<RunReport> {
    return reportRun(this.#store, await this.run(choice));
  }

  async listRequests(query: RequestQuery): Promise<{ requests: RequestReport[]; next_cursor: string }> {
    const run = await this.run(query);
    const [state, reason] = [stateOf(query.state), query.reason || undefined];
    if (query.url) {
      const found = await this.#lookUp(run, query.url);
      const fits = (request: RequestReport): boolean =>
        request.state === (state ?? request.state) && request.reason === (reason ?? request.reason);
      return { requests: found.filter(fits), next_cursor: "" };
    }
    const page = cursorOf(query);
    const records = await this.#store.ledger.requests(run.id, { state, reason }, page);
    return {
      requests: records.map((record) => reportRequest(record)),
      next_cursor: String(records[page.limit - 1]?.id ?? ""),
    };
  }

  /** Each call of the answer reads the same items, however many the run has stored since. */
  async itemsOf(choice: RunChoice): Promise<() => AsyncIterable<string[]>> {
    const run = await this.run(choice);
    return () => readItems(this.#store.ledger, run.id, run.counts.items);
  }

  async #lookUp(run: Run, text: string): Promise<RequestReport[]> {
    const url = parseHttpUrl(text);
    if (!url) throw new InputError(`url: "${text}" is not a whole http(s) URL`);
    const dropParams = [(await this.#store.runs.definition(run.id)).drop_params ?? []].flat() as string[];
    const reports: RequestReport[] = [];
    // A sitemap keeps the parameters that pages lose.
    for (const normal of new Set([normalizeUrl(url, dropParams), normalizeUrl(url, [])])) {
      for (const { request, path } of await this.#store.ledger.trace(run.id, normal))
        reports.push(reportRequest(request, path));
    }
    return reports;
  }
}

function limitOf({ limit }: Paging): number {
  if (limit !== undefined && limit < 0) throw new InputError("limit: must not be negative");
  return Math.min(limit || DEFAULT_LIMIT, MAX_LIMIT);
}

export function cursorOf(paging: Paging): Cursor {
  if (!/^\d{0,15}$/.test(paging.cursor ?? ""))
    throw new InputError("cursor: must be the next_cursor of an earlier page");
  return { after: Number(paging.cursor ?? ""), limit: limitOf(paging) };
}

function stateOf(text: string | undefined): RequestState | undefined {
  const state = REQUEST_STATES.find((known) => known === text?.toLowerCase());
  if (text && !state) throw new InputError(`state: "${text}" is none of ${REQUEST_STATES.join(", ")}`);
  return state;
}
