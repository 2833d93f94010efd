// The hooks that run before a request is sent. They run while it waits in its lane, which starts it only once they are
// done, and gives it back if its booked time has passed. So a slow hook cannot bring two requests closer together.
import { InputError } from "../../spider/input-error.ts";
import { withoutForms } from "../../spider/page/rule/aging.ts";
import { LRUCache } from "lru-cache";
import { withPatterns } from "../../spider/pattern.ts";
import type { HookRequest } from "../../spider/script/hook-call.ts";
import type { Action } from "../../spider/task/chrome.ts";
import { failed, type Lease, type Result, targetOf } from "../ports/frontier.ts";
import type { SkipReason } from "../ports/reasons.ts";
import { messageOf } from "../log.ts";
import { type Addressed, address } from "./headers.ts";
import { robotsAllow } from "../politeness/robots.ts";
import type { CrawlDependencies } from "../crawl/dependencies.ts";
import type { RunScope } from "./scope.ts";
import { holdsPlaceholder, isAllMarked, marked } from "../secrets/forged-token.ts";
import { KINDS } from "./kinds.ts";

/** A request as the hooks have left it. */
export interface Prepared {
  addressed: Addressed;
  body: string | null;
  /** What `page_interaction` gave, if it was asked. */
  actions: Action[] | null;
}

interface HookOptions extends Pick<CrawlDependencies, "task" | "callHook" | "marked"> {
  scope: RunScope;
  onReady: () => void;
}

type Changed = Pick<HookRequest, "url" | "headers" | "body">;
type Preparation = { kind: "prepared"; request: Prepared; outside: SkipReason | null } | Result;

/** A request that was given back keeps its preparation this long, or a slow hook would make it miss every slot. */
const KEEP = { ttl: 30_000, maxSize: 16 * 1024 * 1024 };

export class RequestHooks {
  readonly #options: HookOptions;
  readonly #held = new WeakMap<Lease, { key: string; preparation: Preparation }>();
  readonly #recent = new LRUCache<string, Preparation>(KEEP);
  readonly #underWay = new Set<string>();
  readonly #closed = new AbortController();

  constructor(options: HookOptions) {
    this.#options = options;
  }

  close(): void {
    this.#closed.abort();
  }

  /** Whether the hooks are done with the request. If not, they are started, and `onReady` is called. */
  ready(lease: Lease, rendered: boolean): boolean {
    const key = keyOf(lease, rendered);
    if (!this.#applies(lease, rendered) || this.#held.get(lease)?.key === key) return true;
    const kept = this.#recent.get(key);
    if (kept) this.#held.set(lease, { key, preparation: kept });
    if (kept || this.#underWay.has(key)) return kept !== undefined;
    this.#underWay.add(key);
    void this.#prepare(lease, rendered)
      .catch((error) => failed("read_error", messageOf(error)))
      .then((preparation) => {
        this.#underWay.delete(key);
        this.#held.set(lease, { key, preparation });
        this.#recent.set(key, preparation, { size: JSON.stringify(preparation).length });
        if (!this.#closed.signal.aborted) this.#options.onReady();
      });
    return false;
  }

  /** What to send for a request that is ready, or the result that it has without being sent. Null where no hook applies. */
  take(lease: Lease): Preparation | null {
    const held = this.#held.get(lease);
    if (!held) return null;
    this.#recent.delete(held.key);
    const { preparation } = held;
    return (
      (preparation.kind === "prepared" &&
        this.#refusal(lease, preparation.request.addressed.url, preparation.outside)) ||
      preparation
    );
  }

  #applies(lease: Lease, rendered: boolean): boolean {
    const { kind } = targetOf(lease);
    const { pre_request, page_interaction } = this.#options.task.hooks;
    return (
      (pre_request !== undefined && KINDS[kind].preRequest) ||
      (page_interaction !== undefined && rendered && KINDS[kind].readByRule)
    );
  }

  async #prepare(lease: Lease, rendered: boolean): Promise<Preparation> {
    const { task, scope, callHook } = this.#options;
    const { method, body, kind, rule, carry } = targetOf(lease);
    const addressed = address(lease, task.fetching, scope);
    // Cookies are kept from scripts, since the task's own may hold the value of a secret.
    const { url, headers, ownCookie } = addressed;
    const request: HookRequest = { url, method, headers, body, kind, rule, carry: withoutForms(carry) };
    const prepared: Prepared = { addressed, body, actions: null };
    if (task.hooks.pre_request !== undefined) {
      const answer = await callHook({ hook: "pre_request", request }, this.#closed.signal);
      if (answer.kind === "failed") return failed(answer.reason, answer.detail);
      if (answer.kind === "skip") return { kind: "skipped", reason: "hook_skipped", detail: answer.detail };
      if (await this.#bringsOutForgery(request, answer))
        return {
          kind: "skipped",
          reason: "forged_token",
          detail: "pre_request made the placeholder from a page's text",
        };
      const entries = Object.entries(answer.headers);
      const cookie = entries.find(([name]) => name.toLowerCase() === "cookie");
      const others = Object.fromEntries(entries.filter((entry) => entry !== cookie));
      prepared.addressed = {
        url: answer.url,
        headers: others,
        ownCookie: [ownCookie, cookie?.[1]].filter(Boolean).join("; ") || null,
      };
      prepared.body = answer.body;
    }
    if (task.hooks.page_interaction !== undefined && rendered && KINDS[kind].readByRule) {
      const navigated = Boolean(lease.hop?.actionsDone);
      const answer = await callHook({ hook: "page_interaction", request, navigated }, this.#closed.signal);
      if (answer.kind === "failed") return failed(answer.reason, answer.detail);
      prepared.actions = answer.actions;
    }
    // The hook is the task's own, so it may add a token or a nonce.
    const changed = { ...targetOf(lease), url: prepared.addressed.url, verdict: undefined, effect: "none" as const };
    const judge = (): SkipReason | null => scope.refusal(changed, { fromSeed: lease.seed });
    try {
      const outside = changed.url === url || KINDS[kind].trusted ? null : await withPatterns(task, judge);
      return { kind: "prepared", request: prepared, outside };
    } catch (error) {
      if (error instanceof InputError) return failed("fetch_error", error.message);
      throw error;
    }
  }

  /** A hook that decodes a part of the request may bring out a placeholder that a page has hidden there. */
  async #bringsOutForgery(request: HookRequest, { url, headers, body }: Changed): Promise<boolean> {
    const changed = { url, headers, body };
    if (!this.#options.task.login || !holdsPlaceholder(changed)) return false;
    const { callHook } = this.#options.marked ?? this.#options;
    const again = await callHook({ hook: "pre_request", request: marked(request) }, this.#closed.signal);
    return again.kind !== "request" || !isAllMarked([changed], [again]);
  }

  /** The URL that is sent must pass what the one in the ledger has passed. */
  #refusal(lease: Lease, url: string, outside: SkipReason | null): Result | null {
    const { task, scope } = this.#options;
    if (url === address(lease, task.fetching, scope).url) return null;
    const reason = outside ?? (lease.robots && !robotsAllow(lease.robots, url) ? "robots" : null);
    // The query is left out, since it may hold a signature.
    return (
      reason && { kind: "skipped", reason, detail: `pre_request changed it, with the path ${new URL(url).pathname}` }
    );
  }
}

function keyOf(lease: Lease, rendered: boolean): string {
  return `${lease.id} ${rendered} ${lease.hop?.trail.length ?? 0} ${targetOf(lease).key}`;
}
