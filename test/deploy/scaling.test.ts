// Prometheus itself evaluates the chart's query over made-up series, one sample a minute.
import { describe, expect, test } from "vitest";
import { requireProgram } from "../../scripts/servers/daemon.mjs";
import { startProcess } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { HELM, render } from "./chart.ts";

const [OUT, HOLD, IN] = [1.5, 1, 0.5];
const POOL = "spinneret-worker-http";
const OURS = 'fetcher="http",namespace="crawl",release="spinneret"';
const backlog = (values: string, labels = OURS) => ({ series: `spinneret_claimable_requests{${labels}}`, values });
const workers = (values: string, labels = OURS) => ({ series: `spinneret_workers{${labels}}`, values });
const requests = (reason: string, values: string) => ({
  series: `spinneret_requests_total{${OURS},reason="${reason}"}`,
  values,
});
/** So many requests are under way at any moment. */
const underWay = (count: number, labels = OURS) => ({
  series: `spinneret_request_duration_seconds_sum{${labels}}`,
  values: `0+${60 * count}x20`,
});
const FOUR = workers("4x20");
const SECOND = `${OURS},pod="second"`;
const [CHROME, STRANGER] = [OURS.replace("http", "chrome"), OURS.replace("crawl", "other")];

/** Each with the answers that are due, by minute. */
const CASES: [string, object[], Record<number, number>][] = [
  ["above the band, after five minutes", [backlog("0x4 40004x15"), FOUR], { 4: IN, 5: HOLD, 9: HOLD, 10: OUT }],
  ["the top of the band", [backlog("40000x20"), FOUR], { 10: HOLD }],
  ["the bottom of the band", [backlog("4000x20"), FOUR], { 10: HOLD }],
  ["below the band, after five minutes", [backlog("20000x4 3996x15"), FOUR], { 9: HOLD, 10: IN }],
  ["a dip starts the time again", [backlog("90000x5 100 90000x13"), FOUR], { 5: OUT, 6: HOLD, 11: HOLD, 12: OUT }],
  ["a series that has just begun", [backlog("_x5 90000x15"), FOUR], { 6: HOLD, 10: OUT }],
  ["new workers end the growth", [backlog("50000x20"), workers("4x9 6x10")], { 9: OUT, 10: HOLD }],
  ["no workers and a backlog", [backlog("20000x20"), workers("0x20")], { 10: OUT }],
  ["no workers and none", [backlog("0x20"), workers("0x20")], { 10: IN }],
  ["no leader", [backlog("0x9 stale"), workers("4x9 stale")], { 9: IN, 11: HOLD, 20: HOLD }],
  ["two leaders", [backlog("30000x20"), backlog("30000x20", SECOND), FOUR, workers("4x20", SECOND)], { 10: HOLD }],
  [
    "another leader",
    [backlog("90000x7 stale"), workers("4x7 stale"), backlog("_x8 90000x12", SECOND), workers("_x8 4x12", SECOND)],
    { 10: OUT },
  ],
  ["other backlogs", [backlog("0x20"), FOUR, backlog("900000x20", CHROME), backlog("900000x20", STRANGER)], { 10: IN }],
  ["busy workers that keep up", [backlog("0x20"), FOUR, underWay(2100)], { 10: HOLD }],
  ["work that three could do", [backlog("0x20"), FOUR, underWay(2000), underWay(9000, CHROME)], { 10: IN }],
  ["6% time-outs", [backlog("0x20"), FOUR, requests("ok", "0+940x20"), requests("timeout", "0+60x20")], { 10: OUT }],
  ["4% time-outs", [backlog("0x20"), FOUR, requests("ok", "0+960x20"), requests("timeout", "0+40x20")], { 10: IN }],
  ["other failures", [backlog("8000x20"), FOUR, requests("http_503", "0+900x20")], { 10: HOLD }],
  ["time-outs among few", [backlog("0x20"), FOUR, requests("ok", "0+2x20"), requests("timeout", "0+1x20")], { 10: IN }],
];

const renderWith = (kind: string, values = {}) =>
  render({
    autoscaler: { kind, prometheusUrl: "http://prometheus:9090" },
    prometheusOperator: { enabled: true },
    ...values,
  });

describe.skipIf(!HELM)("autoscaling", () => {
  test("grows a pool above the band, shrinks it below, and leaves it alone between", async () => {
    const { one } = await renderWith("hpa");
    const labels = `spinneret:scaling_pressure{deployment="${POOL}",namespace="crawl"}`;
    const tests = CASES.map(([name, series, answers]) => ({
      name,
      interval: "1m",
      input_series: series,
      promql_expr_test: Object.entries(answers).map(([minute, value]) => ({
        expr: "spinneret:scaling_pressure",
        eval_time: `${minute}m`,
        exp_samples: [{ labels, value }],
      })),
    }));
    const path = scratch({
      "rules.yml": JSON.stringify(one("PrometheusRule", POOL).spec),
      "test.yml": JSON.stringify({ rule_files: ["rules.yml"], tests }),
    });
    const result = await startProcess(requireProgram("promtool"), ["test", "rules", path("test.yml")]).ended;
    expect(result).toMatchObject({ code: 0, stderr: "" });
  });

  test("takes a worker's room from the configuration: its requests, or with Chrome its tabs", async () => {
    const config = { GRPCServer: { max_requests: 200 }, chrome: { tabs_per_browser: 5 } };
    const { all } = await renderWith("keda", { config });
    const rooms = all("ScaledObject").map(({ metadata, spec }) => [
      metadata.name,
      /3 \* (\d+) \*/.exec(spec.triggers[1].metadata.query)?.[1],
    ]);
    expect(Object.fromEntries(rooms)).toEqual({ [POOL]: "200", "spinneret-worker-chrome": "10" });
  });

  test("counts memory only in a pool that asks for it", async () => {
    const workers = { http: { autoscaling: { memoryPercent: 120 } } };
    const [hpa, keda] = await Promise.all([renderWith("hpa", { workers }), renderWith("keda", { workers })]);
    const targets = (pool) => [
      ...hpa.one("HorizontalPodAutoscaler", pool).spec.metrics.filter(({ resource }) => resource?.name === "memory"),
      ...keda.one("ScaledObject", pool).spec.triggers.filter(({ type }) => type === "memory"),
    ];
    expect(targets(POOL)).toEqual([
      { type: "Resource", resource: { name: "memory", target: { type: "Utilization", averageUtilization: 120 } } },
      { type: "memory", metricType: "Utilization", metadata: { value: "120" } },
    ]);
    expect(targets("spinneret-worker-chrome")).toEqual([]);
  });

  test("asks the same of KEDA and of an HPA, and leaves them the count of pods", async () => {
    const workers = { http: { canary: { replicas: 1, tag: "next" } }, chrome: { autoscaling: { enabled: false } } };
    const [hpa, keda] = await Promise.all([renderWith("hpa", { workers }), renderWith("keda", { workers })]);
    const [plain, scaled] = [hpa.one("HorizontalPodAutoscaler", POOL).spec, keda.one("ScaledObject", POOL).spec];
    const [rule] = hpa.one("PrometheusRule", POOL).spec.groups[0].rules;
    expect(plain.metrics).toMatchObject([
      { resource: { name: "cpu", target: { averageUtilization: 65 } } },
      {
        external: {
          metric: { selector: { matchLabels: { deployment: rule.labels.deployment } } },
          target: { type: "Value", value: "1" },
        },
      },
    ]);
    expect(scaled.triggers).toMatchObject([
      { type: "cpu", metadata: { value: "65" } },
      { type: "prometheus", metricType: "Value", metadata: { threshold: "1", query: rule.expr } },
    ]);
    expect(scaled.advanced.horizontalPodAutoscalerConfig.behavior).toEqual(plain.behavior);
    expect([keda.all("ScaledObject").length, keda.all("HorizontalPodAutoscaler").length]).toEqual([1, 0]);
    const uncounted = keda.all("Deployment").filter(({ spec }) => spec.replicas === undefined);
    expect(uncounted.map(({ metadata }) => metadata.name)).toEqual([POOL]);
  });
});
