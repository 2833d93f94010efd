// A real Prometheus scrapes a real cluster, and runs what deploy/ asks of it.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { requireProgram } from "../../scripts/servers/daemon.mjs";
import { startPrometheus } from "../../scripts/servers/index.mjs";
import { titleTask } from "../crawl/project.ts";
import { samplesOf, sumsBy } from "../metrics/support.ts";
import { ROOT, until } from "../support/cli.ts";
import { linkedPages, page, startSite } from "../support/site.ts";
import { startFleet } from "./fleet.ts";

const DEPLOY = join(ROOT, "deploy");
const TOKEN = "the-token-of-this-test";
const NAME = 'sh"op",x="1"} 9 # 书';
const SLOW = { timeoutMs: 40_000, everyMs: 200 };

const scrape = async ({ url }) =>
  (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } })).text();

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr } = spawnSync(requireProgram("promtool"), args, { input, encoding: "utf8" });
  return status === 0 ? "passed" : stdout + stderr;
}

function metricsNamedInDeploy() {
  // The seccomp profile names system calls that look like metrics.
  const names = readdirSync(DEPLOY, { recursive: true }).filter((name) => name !== "chrome-seccomp.json");
  const files = names.map((name) => join(DEPLOY, name));
  const text = files.flatMap((file) => (statSync(file).isFile() ? readFileSync(file, "utf8") : [])).join("\n");
  // Kubernetes is given a recorded series under its name with underscores.
  const recorded = [...text.matchAll(/record: (\S+)/g)].map(([, name]) => name.replaceAll(":", "_"));
  return [...new Set(text.match(/\b(spinneret|process|nodejs)_[a-z\d_]+\b/g))].filter(
    (name) => !recorded.includes(name),
  );
}

/** With its variables as Grafana fills them in. */
function dashboardQueries() {
  const { panels, templating } = JSON.parse(readFileSync(join(DEPLOY, "grafana/spinneret.json"), "utf8"));
  const exprs = panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr));
  const selectors = templating.list.flatMap(({ query }) => /^label_values\((.*), \w+\)$/.exec(query)?.[1] ?? []);
  const fill = (query) => query.replaceAll("$__rate_interval", "1m").replace(/\$(tenant|task)\b/g, ".*");
  return [...exprs, ...selectors].map(fill);
}

test("the alerts pass their tests", () => {
  expect(promtool(["test", "rules", join(DEPLOY, "prometheus/alerts.test.yml")])).toBe("passed");
});

test("Prometheus counts what the site saw, and has all that deploy/ asks for", { timeout: 120_000 }, async () => {
  const pages = linkedPages(60);
  const site = await startSite((hit) => {
    if (hit.path === "/silent") return new Promise(() => {});
    return hit.path === "/flaky" && site.hits("/flaky").length === 1 ? { status: 500 } : pages(hit);
  });
  const endless = await startSite(({ path }) => (path === "/robots.txt" ? undefined : page(path)));
  const sink = await startSite(() => ({ status: 503 }));
  const fleet = await startFleet({ config: `[metrics]\ntoken = "${TOKEN}"\n[GRPCServer]\nmemory_limit = "3GB"` });
  const masters = [await fleet.master("m1"), await fleet.master("m2")];
  const workers = [await fleet.worker("w1"), await fleet.worker("w2")];
  onTestFailed(() => console.log([...masters, ...workers].map(({ output }) => output.stderr).join("")));
  const targets = (nodes) => nodes.map(({ url }) => new URL(url).host);
  const prometheus = await startPrometheus({
    jobs: { "spinneret-master": targets(masters), "spinneret-worker": targets(workers) },
    ruleFiles: [join(DEPLOY, "prometheus/alerts.yml")],
    token: TOKEN,
  });
  onTestFinished(prometheus.stop);
  const query = async (text) => (await prometheus.api("query", { query: text })).result;
  const values = async (text) =>
    Object.fromEntries((await query(text)).map(({ metric, value }) => [Object.values(metric).join(" "), +value[1]]));
  const comesTo = (text, expected) => expect.poll(() => values(text), { timeout: 30_000 }).toEqual(expected);

  await fleet.formed(["w1", "w2"]);
  const seeds = ["/p/0", "/flaky", "/silent"].map(site.url);
  const sinks = { type: "webhook", name: "lake", url: sink.url() };
  await fleet.submit(
    titleTask(seeds, { name: NAME, timeout: "2s", retry: { max_attempts: 2, backoff: "10ms" }, sinks }),
  );
  await fleet.submit(titleTask(endless.url("/{1..2000}"), { name: "held", rate_limit: "1/1s" }));
  await fleet.submit(titleTask(endless.url("/more/{1..2000}"), { name: "going", rate_limit: "5/1s" }));
  await until(() => endless.pages().length > 2, SLOW);
  await fleet.call("POST", "/api/tasks/held/pause", {});
  await fleet.succeeded(encodeURIComponent(NAME));

  const own = `{tenant="default",task=${JSON.stringify(NAME)}}`;
  await comesTo(`sum by (reason, status) (spinneret_requests_total${own})`, {
    "ok 200": 60,
    "ok 404": site.hits("/robots.txt").length,
    "http_500 500": 1,
    "http_404 404": 1,
    "timeout none": 2,
  });
  await comesTo(`sum by (fetcher) (spinneret_requests_total${own})`, { http: site.log.length });
  await comesTo(`sum(spinneret_request_duration_seconds_count${own})`, { "": site.log.length });
  expect((await values(`sum(spinneret_request_duration_seconds_sum${own})`))[""]).toBeGreaterThan(3.9);
  const sizeBytes = site.log.reduce((sum, hit) => sum + (pages(hit)?.length ?? 0), 0);
  await comesTo(`sum(spinneret_response_bytes_total${own})`, { "": sizeBytes });
  await comesTo(`sum(spinneret_items_total${own})`, { "": 60 });
  await comesTo(`sum(spinneret_retries_total${own})`, { "": 2 });
  await comesTo(`sum by (reason) (spinneret_dead_letters_total${own})`, { http_404: 1, timeout: 1 });
  await comesTo('min(spinneret_memory_limit_bytes{job="spinneret-worker"})', { "": 3 * 2 ** 30 });
  // Summed over both masters.
  await comesTo(`sum by (sink) (spinneret_sink_lag_items${own})`, { lake: 60 });
  await comesTo("sum(spinneret_sinks_down)", { "": 1 });
  await comesTo("count by (task) (spinneret_backlog_requests)", { held: 1, going: 1 });
  const { pages_queued: queued } = await fleet.status("held");
  await comesTo('sum(spinneret_backlog_requests{task="held"})', { "": queued });
  await comesTo("sum by (task) (spinneret_paused_requests)", { held: queued });
  await comesTo("sum(spinneret_leader) / count(spinneret_leader)", { "": 0.5 });
  await comesTo("sum(spinneret_ready)", { "": 4 });

  const known = await prometheus.api("label/__name__/values");
  expect(metricsNamedInDeploy().length).toBeGreaterThan(20);
  expect(metricsNamedInDeploy().filter((name) => !known.includes(name))).toEqual([]);
  const manual = readFileSync(join(ROOT, "docs/metrics.md"), "utf8");
  const short = known.flatMap((name) => /^spinneret_(.*?)(_bucket|_sum|_count)?$/.exec(name)?.[1] ?? []);
  expect(short.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  for (const text of dashboardQueries())
    await expect.poll(() => query(text), { timeout: 10_000, message: text }).not.toEqual([]);
  const [{ rules }] = (await prometheus.api("rules")).groups;
  expect(rules.map(({ health }) => health)).toEqual(Array(7).fill("ok"));

  const leader = await fleet.leader();
  for (const node of [leader, workers[0]]) expect(promtool(["check", "metrics"], await scrape(node))).toBe("passed");
  expect((await fetch(`${workers[0].url}/metrics`)).status).toBe(401);

  // Frozen, they neither answer nor refuse. No time is asserted: a scrape that waited for them would never end.
  await Promise.all([fleet.db.kill("SIGSTOP"), fleet.etcd.kill("SIGSTOP")]);
  for (const node of [leader, workers[0]]) {
    const text = await until(async () => {
      const now = await scrape(node);
      return sumsBy(now, "spinneret_ready")[""] === 0 && now;
    }, SLOW);
    expect(samplesOf(text, "process_resident_memory_bytes")).toHaveLength(1);
  }
  await comesTo("sum(min_over_time(up[2s]))", { "": 4 });
});
