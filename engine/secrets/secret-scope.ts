// Sets a crawl up for a task that has credentials: loads the secrets, and wraps the crawl's parts so that the values
// reach only the sites that they are meant for. A crawl without credentials is left unchanged. tokens.ts explains the
// scheme.
import type { Json } from "../../spider/json.ts";
import { mapTexts } from "../../spider/task/load/plain.ts";
import { referenceTo, secretUses } from "../../spider/task/secrets.ts";
import type { Task } from "../../spider/task/task.ts";
import type { Origin } from "../../spider/url.ts";
import type { CrawlDependencies } from "../crawl/dependencies.ts";
import type { CrawlParts } from "../crawl/parts.ts";
import { RunScope } from "../request/scope.ts";
import { TOKEN_PLACEHOLDERS } from "./placeholders.ts";
import { SecretOrigins } from "./origins.ts";
import { Redactor } from "./redactor.ts";
import { redactOutput } from "./redact-output.ts";
import { RedactingFrontier } from "./redacting-frontier.ts";
import { Tokens } from "./tokens.ts";
import {
  cookieText,
  filled,
  filledTls,
  loadSecrets,
  type SecretSource,
  type SecretValues,
  serviceUrl,
  SecretError,
} from "./values.ts";
import { SecretInjector } from "./injector.ts";
import { cookiePairs, MASK, withoutConnections, writtenRedactor } from "./written.ts";
import { randomBytes } from "node:crypto";
import type { HookAnswer, HookCall } from "../../spider/script/hook-call.ts";
import type { HookCaller } from "../read/page-reader.ts";
import { isDeepStrictEqual } from "node:util";
import { sleep } from "../timers.ts";

const POLL_MS = 2000;

export interface SecretScope {
  /** The task to crawl with. It holds secrets' values, and must not be stored or shown. */
  task: Task;
  values: SecretValues;
  /** Hides the secrets in text that is to be shown. */
  redactor: Redactor;
  protect(options: CrawlParts): CrawlParts;
  /** For requests that have no ledger. Their caller passes all that it shows through `redactor`. */
  protectRequests(dependencies: CrawlDependencies, seedOrigins: string[]): CrawlDependencies;
}

/** Throws a SecretError if the task cannot have its secrets. `mayTrust` narrows the seeds' origins. */
export async function openSecretScope(
  task: Task,
  source: SecretSource,
  mayTrust: (origin: Origin) => boolean = () => true,
): Promise<SecretScope> {
  const { vault, tenant } = source;
  const values = await loadSecrets(withoutConnections(task.definition), source);
  const redactor = new Redactor();
  for (const [name, value] of values) for (const part of partsOf(value)) redactor.addValue(part, referenceTo(name));
  writtenRedactor(task.definition, redactor);
  if (task.login) for (const placeholder of TOKEN_PLACEHOLDERS) redactor.add(placeholder, MASK);
  if (!vault || !values.size)
    return {
      task,
      values,
      redactor,
      protectRequests: (dependencies) => dependencies,
      protect: (options) => (redactor.isEmpty ? options : redactOutput(options, redactor)),
    };

  // The same on every worker and in every run, since items' keys are made from it.
  const tokenFor = (name: string): string => `s${vault.fingerprint(`token/${tenant}/${name}`).slice(0, 32)}`;
  const tokens = new Tokens(new Map([...values.keys()].map((name) => [name, tokenFor(name)])));
  const echoes = new Redactor();
  for (const [name, token] of tokens.byName) {
    redactor.add(token, referenceTo(name));
    echoes.addValue(values.get(name)!, token);
    for (const part of partsOf(values.get(name)!)) echoes.addValue(part, "***");
  }
  const inputs = secretUses(task.definition).filter(
    ({ place, path }) => place === "input" || (task.login?.chrome && path[0] === "login" && path[1] === "accounts"),
  );
  const typed = new Map(inputs.map(({ name }) => [name, values.get(name)!]));
  const stored = new RedactingFrontier({ tokens, echoes, typed, vault, tenant });
  const seeds = new RunScope(task);
  const allowedOrigins = new SecretOrigins(
    withoutConnections(task.definition),
    (origin) => seeds.trusts(origin) && mayTrust(origin),
  );
  const working = workingTask(task, tokens, values);
  const { challengeUrl } = working.fetching;
  const injector = new SecretInjector({ tokens, values, allowedOrigins, redactors: [redactor, echoes], challengeUrl });

  const injected = (parts: CrawlDependencies): Pick<CrawlDependencies, "callHook" | "fetcher" | "renderer"> => ({
    callHook: withPlaceholders(parts.callHook, tokens),
    fetcher: injector.fetcher(parts.fetcher),
    renderer: parts.renderer && injector.renderer(parts.renderer),
  });
  const protectRequests: SecretScope["protectRequests"] = (dependencies, seedOrigins) => {
    seeds.addSeedOrigins(seedOrigins);
    return { ...dependencies, ...injected(dependencies) };
  };
  // Items and details are hidden last, after the names of downloads in them have been put right.
  const protect = (options: CrawlParts): CrawlParts => {
    const hidden = redactOutput(options, redactor);
    return {
      ...hidden,
      store: { ...hidden.store, frontier: (asked) => stored.frontier(hidden.store.frontier(asked), seeds) },
      markTyped: (text) => stored.markTyped(text),
      ...injected(options),
    };
  };
  return { task: working, values, redactor, protect, protectRequests };
}

/** The value and its sensitive parts. A site may echo only the token of a header, one cookie, or a URL's password. */
function partsOf(value: string): string[] {
  const pairs = /^[\w.-]+=[^=]/.test(value) ? cookiePairs(value) : [];
  const cookies = pairs.map(([, part]) => part).filter((part) => /\d/.test(part));
  return [value, /^(?:Bearer|Basic|Token) (.+)/i.exec(value)?.[1], URL.parse(value)?.password, ...cookies].filter(
    (part) => part !== undefined,
  );
}

/**
 * Replaces the task's references: with tokens in what is sent to sites, and with values in the rest. Cookies get values
 * too, since the engine sends them only to the seeds' origins.
 */
function workingTask(task: Task, tokens: Tokens, values: SecretValues): Task {
  const { fetching, login } = task;
  const { proxy, cookie, challengeUrl, tls } = fetching;
  const marked = <Part>(part: Part): Part =>
    mapTexts(part as Json, (text, path) =>
      path.at(-2) === "hash" && path.includes("steps") ? filled(text, values) : tokens.fromStored(text),
    ) as Part;
  const markedHeaders = <Table>(table: Table): Table =>
    mapTexts(table as Json, (text, path) =>
      String(path.at(-1)).toLowerCase() === "cookie" ? cookieText(text, values) : tokens.fromStored(text),
    ) as Table;
  return {
    ...task,
    rules: marked(task.rules),
    login: login && { ...marked(login), url: tokens.urlFromStored(login.url) },
    fetching: {
      ...fetching,
      headers: markedHeaders(fetching.headers),
      seedCredentials: fetching.seedCredentials && markedHeaders(fetching.seedCredentials),
      cookie: cookie && cookieText(cookie, values),
      challengeUrl: challengeUrl && serviceUrl(challengeUrl, values),
      tls: tls && filledTls(tls, values),
      proxy: proxy && {
        ...proxy,
        list: proxy.list.map((url) => serviceUrl(url, values)),
        providerUrl: proxy.providerUrl && serviceUrl(proxy.providerUrl, values),
      },
    },
  };
}

/**
 * A hook sees each secret as a random placeholder that is valid for that one call, and may move it within the request.
 * It is not given the token, which would reach the site if the hook encoded it, nor the reference, which a page's text
 * could forge if the hook decoded that.
 */
function withPlaceholders(callHook: HookCaller, tokens: Tokens): HookCaller {
  async function call(asked: HookCall, signal: AbortSignal): Promise<HookAnswer> {
    if (asked.hook === "item_pipeline" || asked.hook === "post_response") return callHook(asked, signal);
    const names = [...tokens.byName.keys()];
    const standIns = new Tokens(new Map(names.map((name) => [name, `s${randomBytes(16).toString("hex")}`])));
    const answer = await callHook({ ...asked, request: swapped(asked.request, tokens, standIns) }, signal);
    return answer.kind === "request" ? swapped(answer, standIns, tokens) : answer;
  }
  return call as HookCaller;
}

function swapped<Part>(part: Part, from: Tokens, to: Tokens): Part {
  return mapTexts(part as Json, (text) => from.replace(text, (name) => to.byName.get(name)!)) as Part;
}

export interface SecretWatch {
  /** Aborts with `stop`, or once a secret is changed or deleted. */
  signal: AbortSignal;
  /** Makes no look while `waiting` lasts, and one at its end if one is due. */
  suspend(waiting: Promise<void>): Promise<void>;
}

/** Polls the task's secrets until `over` aborts. */
export function watchSecrets(
  { task: { definition }, values }: SecretScope,
  source: SecretSource,
  stop: AbortSignal,
  over: AbortSignal,
): SecretWatch {
  if (!values.size || stop.aborted) return { signal: stop, suspend: (waiting) => waiting };
  const changed = new AbortController();
  stop.addEventListener("abort", () => changed.abort(), { signal: over });
  let suspension: Promise<void> | undefined;
  let looking: Promise<void> | undefined;
  const look = async (): Promise<void> => {
    await suspension;
    if (over.aborted) return;
    // If the store is unavailable, assume that nothing has changed.
    const now = await loadSecrets(definition, source).catch((error) => (error instanceof SecretError ? null : values));
    if (!isDeepStrictEqual(now, values)) changed.abort();
  };
  const poll = async (): Promise<void> => {
    for (await sleep(POLL_MS, over); !over.aborted && !changed.signal.aborted; await sleep(POLL_MS, over))
      await (looking = look());
  };
  void poll();
  return { signal: changed.signal, suspend: (waiting) => (suspension = waiting).then(() => looking) };
}
