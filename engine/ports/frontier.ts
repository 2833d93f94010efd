import type { Footprint, Omission, Probe } from "../../spider/reading.ts";
import type { Referrer } from "../../spider/referrer.ts";
import type { Link } from "../../spider/request.ts";
import type { FailureReason, SkipReason } from "./reasons.ts";
import type { Rest } from "./rests.ts";
import type { Run, RunStatus } from "./run.ts";

export interface FrontierOptions {
  runId: number;
  /** The run as it was lately read. With it, a small run's claims and settles share transactions with other runs'. */
  run?: Run;
  processId: string;
  /** The id under which the process can be drained. */
  workerId?: string;
  /** Why a link that a page holds is not followed, if it is not. */
  refusal: (link: Link) => SkipReason | null;
  /** The operator's least time between two requests to a host. */
  capMs?: Caps;
  /** By default those of the run's task, with no code. */
  stamps?: Stamps;
  /** Called for each claim and settle that is known to have committed. */
  onCommit?: (delta: CounterDelta) => void;
}

/** What one transaction has added to a run. */
export interface CounterDelta {
  items: number;
  retries: number;
  deadLetters: { reason: string; count: number }[];
}

/**
 * One process's access to one run's queue. Calls are made one after another, and any may be repeated after an error.
 */
export interface Frontier {
  /** Leases due requests and books their start times. A claim whose answer was lost is undone by the next. */
  claim(request: ClaimRequest): Promise<Claim>;
  /** Commits the whole batch or none of it. The outcome of a superseded lease changes nothing. */
  settle(batch: SettleBatch): Promise<void>;
}

export interface ClaimRequest {
  /** The most leases to grant. */
  max: number;
  /** Whether the process holds no lease of this run, and so may take a request that is suspected of crashing it. */
  idle: boolean;
  /** The process asks for nothing, because none of the task's proxies is up. */
  lacksProxy?: boolean;
  /** The process can wait for a `Rest`, and so wants to hear of one. */
  mayRest?: boolean;
  /** The hosts that it is working on. */
  lanes: Map<string, LaneReport>;
  /** Absent where it has no Chrome. */
  tabs?: TabReport;
}

export interface TabReport {
  /** The most pages that it may be rendering until it hears otherwise. */
  held: number;
  /** How many tabs it has work for. */
  demand: number;
}

export interface LaneReport {
  permits: number;
  /** Open now; more than `permits` just after those were cut. */
  connections: number;
  /** Requests that are on those connections or wait for one. */
  load: number;
  /** How many requests it wants beyond one for each permit; negative for those it already has. */
  spare: number;
  late?: LateRequest[];
}

/** A request that is ready to be sent, but has missed its slot and needs another. */
export type LateRequest = Pick<Lease, "id" | "host" | "booking">;

export interface Rebooking extends LateRequest {
  /** From the claim's answer to the new slot; null if there is none soon, and the request is to be given back. */
  delayMs: number | null;
}

export interface Claim {
  status: RunStatus;
  /** The cluster is paused or the worker drained: what has not been started is to be handed back. */
  halted: boolean;
  grants: HostGrant[];
  /** One for each `late` request of the lanes. */
  rebooked?: Rebooking[];
  /** The most pages that the process may render at a time for this run, from now on. Null for any number. */
  tabs: number | null;
  /** Hosts that asked for a rest at that time on the store's clock. Earlier bookings on them are void. */
  calmed: { host: string; at: number }[];
  /** How long until another claim can get something, as far as the store knows. */
  idleMs: number;
  /** Set for a small run that has nothing more to give until a request is settled or added. */
  isExhausted?: boolean;
  /** When the store began to make this answer, by `performance.now()`. By default, when it was asked. */
  madeAt?: number;
  rest?: Rest;
  /** What has come to the store since this frontier's last claim. */
  seedOrigins: string[];
  cookies: StoredCookie[];
}

/** What a claim gives on one host. */
export interface HostGrant {
  host: string;
  /** The most connections that the process may have open to the host for this run, from now on. */
  permits: number;
  /** The least time between two starts. */
  intervalMs: number;
  /** Whether other processes or runs are at work on the host. */
  shared: boolean;
  leases: Lease[];
}

/** Where redirects have led a request. Each hop goes back to the frontier, so it is admitted and booked like any other. */
export interface Hop {
  link: Link;
  /** As the site gave it, with the parameters that the task drops. */
  url: string;
  /** Key prefixes of the URLs that redirected. */
  trail: string[];
  /** Whether a redirect has left the first origin. No credentials are sent after that. */
  crossed: boolean;
  /** The Chrome actions that were done before this hop. */
  actionsDone?: number;
  /** On a login: its form has been sent. */
  submitted?: true;
  /** The host that got a POST on the way here, on which the answer may depend. */
  postedTo?: string;
  /** Absent where no Referer is sent. */
  referrer?: Referrer;
}

/** The last starts on a host: the run's own, the tenant's and anyone's. */
export type LastSlots = Record<"own" | "part" | "budget", number | undefined>;

export interface Lease {
  id: number;
  token: number;
  link: Link;
  hop: Hop | null;
  host: string;
  depth: number;
  seed: boolean;
  /** The URL of the page that held the link. Absent on a hop, which has its own referrer. */
  foundOn?: string;
  /** How often it has come back as `again`. */
  repeats: number;
  /** Why `auto` has sent it to Chrome, if it has. */
  render: string | null;
  /** The number of the login whose cookies it goes out with. */
  session: number;
  /** That login's place in the task's `accounts`, where it has some. */
  account?: number;
  /** From the claim's answer to the booked start; null where no budget limits the host. */
  delayMs: number | null;
  /** The time of the claim, on the store's clock. */
  bookedAt: number;
  /** On a slow host, what its booking changed. The slot is free again if the request comes back unsent. */
  booking?: { before: LastSlots; after: LastSlots };
  /** The one request that tests a rested host. */
  probe: boolean;
  /** The request is suspected of crashing its process, so nothing else is claimed while it is leased. */
  alone: boolean;
  /** The host's rules, for a URL that a hook or a redirect puts in place of the one that they have allowed. */
  robots?: Robots;
  /** The record that an earlier run has of this exchange. */
  archived?: RecordLocation;
  /** Set where the request may be conditional. */
  earlier?: Earlier;
}

/** A page as the last successful run has it, with at least one of its validators. */
export interface Earlier {
  runId: number;
  requestId: number;
  etag: string | undefined;
  lastModified: string | undefined;
}

export interface NewItem {
  json: string;
  key: string;
  contentHash: string;
  /** Its key is made from the values of its rule's `key`. */
  keyed?: true;
}

export interface Failure {
  reason: FailureReason;
  detail: string;
  transient: boolean;
  /** The least time before the next attempt. */
  delayMs?: number;
}

export type Result =
  /** It goes back to the queue as it was: never started, or `sent` and then abandoned. */
  | { kind: "returned"; sent: boolean }
  /** It was no attempt, as when a kept connection had closed or a challenge has been cleared. */
  | { kind: "again" }
  | { kind: "hop"; hop: Hop; render?: string }
  /** To be fetched again, in Chrome. */
  | { kind: "render"; why: string }
  /** To be fetched again after a new login. */
  | { kind: "logged_out"; detail: string }
  | { kind: "robots"; robots: Robots }
  /** `blobBytes` is the size of the file or screenshot that was kept for it. */
  | {
      kind: "page";
      items: NewItem[];
      footprint?: Footprint;
      omitted?: Omission;
      links: Link[];
      probes: Probe[];
      blobBytes?: number;
      /** On a login: how long its token lasts. */
      lifetimeMs?: number;
    }
  /** It answered 304, and so gives what it gave before. */
  | { kind: "unchanged"; blobBytes?: number }
  /** `target` is the refused end of a redirect. */
  | { kind: "skipped"; reason: SkipReason; detail: string; target?: Link }
  | { kind: "failed"; failure: Failure; footprint?: Footprint; links: Link[]; probes: Probe[] };

/** What the host answered. */
export interface Answer {
  status: number;
  retryAfterMs: number | null;
  etag: string | null;
  lastModified: string | null;
  /** It was a block page. */
  blocked?: true;
}

/** Which fetcher made an exchange, and why, unless the task just names it. */
export interface Via {
  fetcher: "http" | "chrome";
  why: string | null;
}

export interface Outcome {
  lease: Lease;
  via?: Via;
  answer: Answer | null;
  result: Result;
  /** The record of the exchange in this run's archive. */
  archived?: ArchiveEntry;
}

export interface SettleBatch {
  outcomes: Outcome[];
  cookies: StoredCookie[];
  /** Hosts on which the process gives up permits, with how many it keeps. */
  keep: Map<string, number>;
}

/** Returns the request to send for a lease: its own, or where redirects have led it. */
export function targetOf(lease: Lease): Link {
  return lease.hop?.link ?? lease.link;
}

/** A `transient` failure is retried, until the task's attempts are spent. */
export function failed(reason: FailureReason, detail: string, transient = false): Result {
  return { kind: "failed", failure: { reason, detail, transient }, links: [], probes: [] };
}

export function skipped(reason: SkipReason, detail: string): Result {
  return { kind: "skipped", reason, detail };
}

/** Where one record lies. */
export interface RecordLocation {
  runId: number;
  /** The reference of a blob. */
  segment: string;
  offset: number;
  sizeBytes: number;
}

/** What the index is told of a record that is in the blob store. */
export interface ArchiveEntry extends Omit<RecordLocation, "runId"> {
  fetcher: Via["fetcher"];
  /** It is the document itself: no redirect, error or block page. */
  served: boolean;
  /** The key of the request as archived pages spell it, if that is with a credential masked. */
  maskedKey: string | null;
}

export interface Stamps {
  of(target: Link, hop: Hop | null): string;
  /** Whether the request may be conditional. */
  mayAsk(target: Link): boolean;
  /** Whether the links that were stored under this stamp have met the patterns that the task has now. */
  sharesPatterns(stamp: string): boolean;
  /** Whether the page was read by the rule as it is now. Null for a stamp of the first release, which does not say. */
  sharesRule(stamp: string, rule: string): boolean | null;
  /** Returns the stamp with the mark of the rule as it is now. */
  withRule(stamp: string, rule: string): string;
}

/** The operator's least times between two requests: to a host, 0 for none, and to a domain, if it has set one. */
export interface Caps {
  (host: string): number;
  domainMs?: (domain: string) => number | undefined;
}

/** What one site's robots.txt says to one crawler. Plain JSON, not to be changed once it has been asked. */
export interface Robots {
  rules: { allow: boolean; pattern: string }[];
  crawlDelayMs: number;
}

export interface StoredCookie {
  /** 32 hex digits, from the domain, path and name. */
  id: string;
  /** Null when the cookie was deleted. */
  cookie: string | null;
}
