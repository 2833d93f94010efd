import { createFetcherChoice } from "./fetcher-choice.ts";
import type { JsonObject } from "./json.ts";
import { anyPattern } from "./pattern.ts";
import { type FetcherName, type Link, type Payload, PLAIN_GET, requestKey } from "./request.ts";
import type { Task } from "./task/task.ts";
import { hashRouteOf, normalizeUrl } from "./url.ts";

export interface Route {
  /** The rule that the seed or `follow` names, if any. */
  rule?: string | null;
  /** The rule to take when none is named and no `match` fits; the task's first by default. */
  otherwise?: string;
  payload?: Payload;
  carry?: JsonObject | null;
  priority?: number | null;
  fetcher?: FetcherName | null;
}

/** Makes the request for a page: its normal URL, its rule, its priority and its key. */
export type Router = (url: URL, route?: Route) => Link;

export function createRouter(task: Task): Router {
  const matchers = task.rules.map(({ name, match }) => ({ name, fits: anyPattern(match) }));
  const weights = task.scope.urlPriorities.map(({ pattern, priority }) => ({ priority, fits: anyPattern([pattern]) }));
  const first = task.rules[0]?.name ?? "";
  const choose = createFetcherChoice(task);

  function linkTo(url: string, route: Route): Link {
    const { method, body, contentType } = route.payload ?? PLAIN_GET;
    const rule = route.rule ?? matchers.find(({ fits }) => fits(url))?.name ?? route.otherwise ?? first;
    return {
      key: requestKey("page", rule, method, url, body),
      kind: "page",
      url,
      method,
      body,
      contentType,
      rule,
      ruleNamed: typeof route.rule === "string",
      carry: route.carry ?? null,
      priority: route.priority ?? weights.find(({ fits }) => fits(url))?.priority ?? 0,
      fetcher: route.fetcher ?? null,
    };
  }

  return (target, route = {}) => {
    const url = normalizeUrl(target, task.scope.dropParams);
    const hashRoute = hashRouteOf(target.href);
    const routed = hashRoute ? linkTo(url + hashRoute, route) : null;
    // Only a browser can tell one route from another: by HTTP they are all the same document.
    return routed && choose(routed).fetcher !== "http" ? routed : linkTo(url, route);
  };
}
