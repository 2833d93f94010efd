import { isJsonObject, type JsonObject } from "../json.ts";

export const POLITENESS_KEYS = [
  "rate_limit",
  "domain_rate_limit",
  "host_concurrency",
  "politeness_delay",
  "limits",
  "wait_time",
  "respect_robots_txt",
];
/** How pages are fetched and where items go, as against which pages and which items. */
export const PROCESS_KEYS = [
  "headers",
  "cookie",
  "user_agent",
  "timeout",
  "retry",
  "max_body_size",
  "conditional_requests",
  "proxy",
  "tls",
  "login",
  "detect_login_pages",
  "challenge_url",
  "intake",
  "output",
  "sinks",
  "checks",
  "max_runtime",
  "max_run_retries",
  "run_retry_backoff",
];
/** On a run that has started. */
const WITHOUT_EFFECT = [
  "cron",
  "timezone",
  "start_time",
  "end_time",
  "keep_runs",
  "keep_for",
  "description",
  "labels",
  "metadata",
];

/** A run's definition with `keys` taken from a newer one, and the other keys in which they differ. */
export function revise(
  running: JsonObject,
  newer: JsonObject,
  keys: string[],
): { definition: JsonObject; deferred: string[] } {
  const definition = { ...running };
  const deferred: string[] = [];
  for (const key of new Set([...Object.keys(running), ...Object.keys(newer)])) {
    const value = newer[key];
    if (JSON.stringify(value) === JSON.stringify(running[key]) || WITHOUT_EFFECT.includes(key)) continue;
    if (key === "scripts" && hasSameScripts(running, newer)) continue;
    if (!keys.includes(key)) deferred.push(key);
    else if (value === undefined) delete definition[key];
    else definition[key] = value;
  }
  return { definition, deferred };
}

/** A run's table also holds the saved scripts that it started with, so only a source that the task itself has can differ. */
function hasSameScripts({ scripts: kept }: JsonObject, { scripts: own = {} }: JsonObject): boolean {
  return Object.entries(own ?? {}).every(([name, source]) => isJsonObject(kept) && kept[name] === source);
}
