// Times are the page's own, so what it costs to drive the browser is not in them.
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 600_000;
export const ROWS = "tbody tr[aria-rowindex]";

/** Uses a new tab with an empty cache, and fails if the page throws. */
export async function withTab(browser, use) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, locale: "en-GB" });
  context.setDefaultTimeout(PATIENCE_MS);
  try {
    const page = await context.newPage();
    const thrown = new Promise((_, reject) => page.on("pageerror", reject));
    return await Promise.race([use(page), thrown]);
  } finally {
    await context.close();
  }
}

/** The page's age in milliseconds at the first frame in which an element of `selector` holds `text`. */
export async function whenShown(page, [selector, text]) {
  const shown = await page.waitForFunction(
    ([where, wanted]) => {
      const problem = document.querySelector("main [role=alert]");
      if (problem) throw new Error(problem.textContent);
      return [...document.querySelectorAll(where)].some((at) => at.textContent.includes(wanted)) && performance.now();
    },
    [selector, text],
  );
  return shown.jsonValue();
}

/** Milliseconds from going to a place in the open console until it shows what is `wanted`. */
export async function timeToShow(page, place, wanted) {
  const startedAt = await page.evaluate((hash) => {
    location.hash = hash;
    return performance.now();
  }, place);
  return (await whenShown(page, wanted)) - startedAt;
}

/** Scrolls a window's height in each frame, as a held Page Down would, until row `count` is in the page. */
export function scrollThrough(page, count) {
  return page.evaluate(
    async ([rows, last]) => {
      const frame = document.querySelector(rows).closest("[role=region]");
      const seen = { longestTaskMs: 0, elements: 0 };
      const note = (tasks) =>
        tasks.forEach(({ duration }) => (seen.longestTaskMs = Math.max(seen.longestTaskMs, duration)));
      const observer = new PerformanceObserver((list) => note(list.getEntries()));
      observer.observe({ type: "longtask" });
      const startedAt = performance.now();
      let [reached, movedAt] = [0, startedAt];
      while (reached <= last) {
        frame.scrollTop += frame.clientHeight;
        await new Promise(requestAnimationFrame);
        const now = Number([...frame.querySelectorAll(rows)].at(-1)?.ariaRowIndex);
        if (now > reached) [reached, movedAt] = [now, performance.now()];
        if (performance.now() - movedAt > 30_000) throw new Error(`the table is stuck at row ${reached}`);
        seen.elements = Math.max(seen.elements, document.getElementsByTagName("*").length);
      }
      note(observer.takeRecords());
      return seen;
    },
    [ROWS, count],
  );
}

/** The longest that another caller waited for the server while `work` went on. */
export async function slowestAnswerMs(origin, work) {
  const state = { over: false, slowestMs: 0 };
  const asking = (async () => {
    for (; !state.over; await sleep(50)) {
      const startedAt = performance.now();
      await (await fetch(`${origin}/healthz`)).text();
      state.slowestMs = Math.max(state.slowestMs, performance.now() - startedAt);
    }
  })();
  await Promise.all([work.finally(() => (state.over = true)), asking]);
  return state.slowestMs;
}
