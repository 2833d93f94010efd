import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { MAIN, startProcess, until } from "../support/cli.ts";
import { linkedPages, linkedTitles, page, startSite } from "../support/site.ts";
import { project, RUN, titleTask } from "./project.ts";

const HEARTBEAT_DEAD_MS = 5000;

/** Park and Miller's generator: the same moments in every run of the test. */
function seededRandom(seed: number) {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

test("ten kills at random moments lose no item and repeat none", async () => {
  const count = 1200;
  const pages = linkedPages(count);
  let killing = true;
  const site = await startSite(async (hit) => {
    // Slow enough that the crawl outlasts the kills on any machine.
    if (killing) await sleep(40);
    return pages(hit);
  });
  const folder = project(titleTask(site.url("/p/0")));
  const random = seededRandom(20_240_229);
  const restartsMs: number[] = [];
  const restart = async (life: number) => {
    // What arrives in the first 50 ms was left on the wire by the killed process.
    const startedAt = performance.now();
    const running = folder.start();
    const first = await until(() => site.log.find(({ at }) => at > startedAt + 50));
    if (life > 0) restartsMs.push(Math.round(first.at - startedAt));
    return running;
  };

  for (let life = 0; life < 10; life++) {
    const running = await restart(life);
    await sleep(random() * 550);
    expect((await running.kill()).signal).toBe("SIGKILL");
  }
  killing = false;
  const { code, stderr } = await (await restart(10)).ended;
  console.log(`From restart to first request, in ms: ${restartsMs.join(", ")}`);

  expect(code, stderr).toBe(0);
  expect(folder.titles()).toEqual(linkedTitles(count));
  expect(await folder.ask("status", "site")).toMatchObject({ run_id: 1, pages_done: count, pages_failed: 0 });
  expect(Math.max(...restartsMs)).toBeLessThan(HEARTBEAT_DEAD_MS - 1500);
});

test("a page in hand at a kill is fetched again at once, spending no attempt, with the cookies set before", async () => {
  let stuck = true;
  const site = await startSite({
    "/": { headers: { "set-cookie": "visit=42; HttpOnly" }, body: page("Door", ["/inside"]) },
    "/inside": ({ headers }) => (stuck ? new Promise(() => {}) : page(`Inside with ${headers.cookie}`)),
  });
  const folder = project(titleTask(site.url(), { retry: { max_attempts: 1 } }));
  const first = folder.start();
  await until(() => site.hits("/inside").length);
  await first.kill();
  stuck = false;
  const killedAt = performance.now();
  await folder.crawl();

  expect(folder.titles()).toEqual(["Door", "Inside with visit=42"]);
  expect(site.paths()).toEqual(["/", "/inside", "/inside"]);
  expect(site.log.at(-1)!.at - killedAt).toBeLessThan(HEARTBEAT_DEAD_MS - 1500);
});

test("a full disk stops the run with a clear error, and it resumes afterwards", async () => {
  const count = 150;
  const pages = linkedPages(count);
  const site = await startSite((hit) => pages(hit)?.concat(`<p>${"filler ".repeat(3000)}</p>`));
  const rules = { page: { fields: { title: "title", text: "p" }, follow: ["a"] } };
  const folder = project(titleTask(site.url("/p/0"), { rules }));
  // No file may pass 2,048 blocks of 512 bytes, and the items need three times that.
  const limited = ["-c", 'ulimit -f 2048 && exec "$@"', "sh", process.execPath, MAIN, ...RUN];
  const full = await startProcess("sh", limited, { cwd: folder.path() }).ended;

  expect(full.code, full.stderr).toBe(1);
  expect(full.stderr).toMatch(/spinneret: .*disk/i);
  expect(full.stderr).not.toMatch(/^\s+at /m);
  expect(await folder.crawl()).toMatchObject({ run_id: 1, pages_failed: 0 });
  expect(folder.titles()).toEqual(linkedTitles(count));
  expect(site.hits("/p/0")).toHaveLength(1);
});
