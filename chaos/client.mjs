// A client of the API that does as the docs say: it repeats a call, at another master, until one answers.
import { setTimeout as sleep } from "node:timers/promises";
import { KEY } from "./cluster.mjs";

const CALL_MS = 2000;

/** `errors` collects the answers that a fault does not excuse: every error but 503. */
export function apiClient(urls, giveUp) {
  const errors = [];
  let turn = 0;

  /** The answer's text, or null once `giveUp` has aborted. */
  async function call(tenant, route, { body, headers, timeoutMs = CALL_MS } = {}) {
    for (; !giveUp.aborted; await sleep(200)) {
      const mine = turn;
      try {
        const response = await fetch(urls[mine % urls.length] + route, {
          method: body ? "POST" : "GET",
          headers: { authorization: `Bearer ${KEY}`, "spinneret-tenant": tenant, ...headers },
          body,
          signal: AbortSignal.timeout(timeoutMs),
        });
        const text = await response.text();
        if (response.ok) return text;
        if (response.status !== 503) errors.push(`${route} answered ${response.status}: ${text}`);
      } catch {
        // The master is dead or frozen.
      }
      turn = mine + 1;
    }
    return null;
  }
  return { call, errors };
}
