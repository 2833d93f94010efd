// Turns a URL into a request: normalises it, and chooses its rule and priority.
import { createFetcherChoice } from "./fetcher-choice.ts";
import type { JsonObject } from "./json.ts";
import { memoize } from "./memo.ts";
import { anyPattern } from "./pattern.ts";
import { type FetcherName, type Link, type Payload, PLAIN_GET, requestKey } from "./request.ts";
import type { Task } from "./task/task.ts";
import { hashRouteOf, normalizeUrl } from "./url.ts";

export interface Route {
  /** The rule that the seed or `follow` names, if any. */
  rule?: string | null;
  payload?: Payload;
  carry?: JsonObject | null;
  priority?: number | null;
  fetcher?: FetcherName | null;
  /** The task spells out the request, and the page only fills in values. */
  isBuilt?: boolean;
  /** It presses a control that looks as if it would change something on the site. */
  acts?: boolean;
  headers?: Record<string, string>;
}

/**
 * Makes the request for a page: its normal URL, its rule, its priority and its key. `otherwise` is the rule to take
 * when none is named and no `match` fits; the task's first by default.
 */
export type Router = (url: URL, route?: Route, otherwise?: string) => Link;

/** What has been worked out about one URL so far. */
interface Known {
  /** One string for all the links to it, which V8 then compares by identity. */
  url: string;
  /** The first rule whose `match` fits. */
  matched: string | null | undefined;
  weight: number | undefined;
  /** The rule of the last GET, and that request's key. */
  rule: string | null;
  key: string;
}

export function createRouter(task: Task): Router {
  const matchers = task.rules.map(({ name, match }) => ({ name, fits: anyPattern(match) }));
  const weights = task.scope.urlPriorities.map(({ pattern, priority }) => ({ priority, fits: anyPattern([pattern]) }));
  const first = task.rules[0]?.name ?? "";
  const choose = createFetcherChoice(task);

  // Most of a page's links were on the pages before it too.
  const known = memoize((url): Known => ({ url, matched: undefined, weight: undefined, rule: null, key: "" }));

  function linkTo(address: string, route: Route, otherwise: string): Link {
    const { method, body, contentType } = route.payload ?? PLAIN_GET;
    const facts = known(address);
    const { url } = facts;
    if (typeof route.rule !== "string" && facts.matched === undefined)
      facts.matched = matchers.find(({ fits }) => fits(url))?.name ?? null;
    const rule = route.rule ?? facts.matched ?? otherwise;
    const plain = method === "GET" && body === null;
    if (plain && facts.rule !== rule) {
      facts.rule = rule;
      facts.key = requestKey("page", rule, method, url, body);
    }
    const link: Link = {
      key: plain ? facts.key : requestKey("page", rule, method, url, body),
      kind: "page",
      url,
      method,
      body,
      contentType,
      rule,
      ruleNamed: typeof route.rule === "string",
      carry: route.carry ?? null,
      priority: route.priority ?? (facts.weight ??= weights.find(({ fits }) => fits(url))?.priority ?? 0),
      fetcher: route.fetcher ?? null,
    };
    if (route.headers) link.headers = route.headers;
    return link;
  }

  return (target, route = {}, otherwise = first) => {
    const url = normalizeUrl(target, task.scope.dropParams);
    const hashRoute = hashRouteOf(target.href);
    const routed = hashRoute ? linkTo(url + hashRoute, route, otherwise) : null;
    // Only a browser can tell one route from another: by HTTP they are all the same document.
    return routed && choose(routed).fetcher !== "http" ? routed : linkTo(url, route, otherwise);
  };
}
