// Promise 4: every URL is accounted for, every run ends, and one that waits says what for.
import { seconds } from "../plan.mjs";
import { pagesOf } from "../site/pages.mjs";
import { MAX_ATTEMPTS } from "../tasks.mjs";

/** A process that has died is known to be dead after 5 s. Until then nobody can say that a run waits for it. */
export const SILENT_WAIT_MS = 8000;
/** Looks further apart than this had the API or the database away between them. */
const LOOK_GAP_MS = 1500;

const fateOf = ({ state, reason }) => (reason ? `${state} (${reason})` : state);

export function* accountedFor({ crawls, origins }) {
  for (const { name, rows } of crawls) {
    const pages = pagesOf(name, origins);
    for (const { url } of rows) if (!pages.has(url)) yield `${name} has a row for ${url}, which nothing links to`;
    for (const [url, page] of pages) {
      const own = rows.filter((row) => row.url === url);
      if (own.length !== 1) yield `${name} has ${own.length} rows for ${url}`;
      else if (fateOf(own[0]) !== fateOf(page)) yield `${url} is ${fateOf(own[0])}, not ${fateOf(page)}`;
    }
  }
}

export function* borneOutBySite({ crawls, origins, hits }) {
  for (const { name, rows } of crawls) {
    const pages = pagesOf(name, origins);
    const answers = new Map();
    for (const { url, status, task, delivered } of hits)
      if (task === name && !delivered) answers.set(url, [...(answers.get(url) ?? []), status]);
    for (const [url, statuses] of answers) {
      if (!pages.get(url)?.reply && !url.endsWith("/robots.txt")) yield `${name} asked for ${url}, which it must not`;
      if (statuses.includes(403)) yield `${url} was asked for without its session's cookie`;
    }
    for (const row of rows) {
      const reply = pages.get(row.url)?.reply;
      const status = row.state === "done" ? 200 : reply && (reply.status ?? 200);
      const served = answers.get(row.url)?.filter((each) => each === status).length ?? 0;
      const least = row.reason === "http_500" ? MAX_ATTEMPTS : 1;
      if (status && served < least)
        yield `${row.url} is ${fateOf(row)}, but the site answered ${status} ${served} times`;
    }
  }
}

export function* countersExact({ crawls }) {
  for (const { name, rows, items, report } of crawls.filter((crawl) => crawl.report)) {
    const count = (...states) => rows.filter(({ state }) => states.includes(state)).length;
    const counted = {
      pages_done: count("done"),
      pages_failed: count("dead"),
      pages_skipped: count("skipped"),
      pages_redirected: count("redirected"),
      pages_queued: count("queued", "leased", "waiting"),
      items: items.length,
    };
    for (const [counter, actual] of Object.entries(counted))
      if (report[counter] !== actual) yield `${name} reports ${counter} ${report[counter]}, but has ${actual}`;
  }
}

export function* runsEnd({ crawls }) {
  for (const { name, runs, report } of crawls) {
    if (runs !== 1) yield `${name} was submitted under one request id, and has ${runs} runs`;
    if (report?.status !== "SUCCEEDED") yield `${name} is ${report?.status}, waiting for "${report?.waiting_for}"`;
    for (const { state } of report?.sinks ?? []) if (state !== "done") yield `the sink of ${name} is ${state}`;
  }
}

export function* waitsExplained({ crawls }) {
  for (const { name, looks } of crawls) {
    let since = null;
    for (const [index, look] of looks.entries()) {
      const goesOn = since && look.settled === since.settled && look.at - looks[index - 1].at < LOOK_GAP_MS;
      since = look.waitingFor ? null : goesOn ? since : look;
      if (!since || look.at - since.at <= SILENT_WAIT_MS) continue;
      yield `${name} stood still for ${seconds(look.at - since.at)} from ${new Date(since.at).toISOString()}, and did not say why`;
      break;
    }
  }
}
