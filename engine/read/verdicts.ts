// A pattern may take most of a second on one URL, and a page may have thousands. So a page's links meet the scope's
// patterns in its reading thread, where that time is the run's own and has a limit.
import { memoize } from "../../spider/memo.ts";
import { anyPattern } from "../../spider/pattern.ts";
import type { Reading } from "../../spider/reading.ts";
import type { PatternVerdict } from "../../spider/request.ts";
import type { Task } from "../../spider/task/task.ts";
import { trapsAllowed } from "../../spider/traps/url-shape.ts";
import { MAX_URL_LENGTH } from "../../spider/url.ts";

export function verdictGiver(task: Task): (reading: Reading) => Reading {
  const { allowPatterns, denyPatterns, allowTraps } = task.scope;
  if (allowTraps !== true && allowPatterns.length + denyPatterns.length + allowTraps.length === 0)
    return (reading) => reading;
  const allowsTraps = trapsAllowed(task);
  const [allows, denies] = [anyPattern(allowPatterns), anyPattern(denyPatterns)];
  const verdictOn = memoize((url): PatternVerdict => {
    if (denies(url)) return "denied";
    return allowPatterns.length === 0 || allows(url) ? "allowed" : "not_allowed";
  });
  return (reading) => {
    for (const link of "links" in reading ? reading.links : []) {
      if (link.url.length > MAX_URL_LENGTH) continue;
      link.verdict = verdictOn(link.url);
      if (link.isTrap && allowsTraps(link.url)) link.isTrap = undefined;
    }
    return reading;
  };
}
