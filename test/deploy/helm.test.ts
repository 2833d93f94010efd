import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { loadContract } from "../../proto/contract.ts";
import { requireProgram } from "../../scripts/servers/daemon.mjs";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { ROOT, startProcess, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { startSite } from "../support/site.ts";
import { startAlertmanager } from "./alertmanager.ts";
import { CHART, HELM, helm, LEAST, render } from "./chart.ts";
import { check, configOf, startNode } from "./container.ts";

const MB = 1024 ** 2;
const AWKWARD = "a\"b\\c\n[auth]\nx: {{ .Release.Name }} # ${HOME} $(POD_IP) 'é😀";
const INGRESS = { enabled: true, host: "crawl.example.com", tlsSecret: "crawl-tls" };
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).toSorted();
const selects = (selector, labels) => Object.entries(selector).every(([key, value]) => labels[key] === value);

describe.skipIf(!HELM)("the Helm chart", () => {
  test("passes lint, and installs this version", async () => {
    const values = { ingress: INGRESS, autoscaler: { kind: "hpa" }, prometheusOperator: { enabled: true } };
    expect(await helm(["lint", "--strict"], values)).toMatchObject({ code: 0 });
    const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    expect(parse(readFileSync(join(CHART, "Chart.yaml"), "utf8")).appVersion).toBe(version);
  });

  test.each([
    ["master", "spinneret-master"],
    ["worker", "spinneret-worker-chrome"],
  ])("starts a %s that answers its probes, and the PodMonitor alone its metrics", async (role, name) => {
    const nobody = `127.0.0.1:${await freePort()}`;
    const secrets = { ...LEAST.secrets, mysqlUrl: `mysql://crawler:pw@${nobody}/crawler` };
    const { one, podOf } = await render({
      etcd: { endpoints: [nobody] },
      secrets,
      prometheusOperator: { enabled: true },
    });
    const pod = podOf(name);
    const [facts, node, config] = await Promise.all([check(pod), startNode(pod), configOf(pod)]);
    expect(facts).toMatchObject({ etcd: [nobody], has_secret_key: true, has_admin_key: role === "master" });
    expect(node.listening[role]).toBe(`${name}-abc12`);
    const { ports, startupProbe, livenessProbe, readinessProbe } = pod.container;
    for (const port of ports) expect(config[role][port.name].port).toBe(port.containerPort);
    const statuses = [startupProbe, livenessProbe, readinessProbe].map(({ httpGet }) => node.statusOf(httpGet.path));
    expect(await Promise.all(statuses)).toEqual([200, 200, 503]);
    const { credentials } = one("PodMonitor", "spinneret").spec.podMetricsEndpoints[0].authorization;
    const authorization = `Bearer ${atob(one("Secret", credentials.name).data[credentials.key])}`;
    expect([await node.statusOf("/metrics"), await node.statusOf("/metrics", { authorization })]).toEqual([401, 200]);
  });

  test.each([
    [{}, ["ScheduleAnyway"]],
    [{ zoneSpread: "required" }, ["DoNotSchedule"]],
    [{ zoneSpread: "none" }, []],
  ])("spreads each group's own pods over zones, given %j", async (values, expected) => {
    const pods = (await render(values)).all("Deployment").map(({ spec }) => spec.template);
    for (const pod of pods) {
      const zones = pod.spec.topologySpreadConstraints.filter(
        ({ topologyKey }) => topologyKey === "topology.kubernetes.io/zone",
      );
      expect(zones.map(({ whenUnsatisfiable }) => whenUnsatisfiable)).toEqual(expected);
      for (const { labelSelector } of zones)
        expect(pods.filter(({ metadata }) => selects(labelSelector.matchLabels, metadata.labels))).toEqual([pod]);
    }
  });

  test("loads the alerts, and routes each of them and no others to the webhook", async () => {
    const webhook = await startSite(() => ({ status: 200 }));
    const alerts = { enabled: true, webhookUrl: webhook.url("/hook?key=hunter2") };
    const { one } = await render({ prometheusOperator: { enabled: true }, alerts });
    const { spec } = one("PrometheusRule", "spinneret");
    const file = scratch({ "rules.yml": JSON.stringify(spec) })("rules.yml");
    expect(await startProcess(requireProgram("promtool"), ["check", "rules", file]).ended).toMatchObject({ code: 0 });
    expect(spec).toMatchObject(parse(readFileSync(join(ROOT, "deploy/prometheus/alerts.yml"), "utf8")));

    // As the Prometheus Operator writes it: beneath its own route, and for the alerts of the namespace.
    const { route, receivers } = one("AlertmanagerConfig", "spinneret").spec;
    const matchers = route.matchers.map(({ name, matchType, value }) => `${name}${matchType}"${value}"`);
    const ours = { receiver: route.receiver, group_by: route.groupBy, matchers: [...matchers, 'namespace="crawl"'] };
    const [{ name, webhookConfigs }] = receivers;
    const hooks = webhookConfigs.map(({ urlSecret }) => ({
      url: atob(one("Secret", urlSecret.name).data[urlSecret.key]),
    }));
    const { fire } = await startAlertmanager(
      JSON.stringify({
        route: { receiver: "none", routes: [ours] },
        receivers: [{ name: "none" }, { name, webhook_configs: hooks }],
      }),
    );
    await fire({ alertname: "Other", namespace: "crawl" });
    const { rules } = spec.groups[0];
    for (const { alert, labels } of rules) await fire({ alertname: alert, ...labels });
    await until(() => webhook.log.length >= rules.length);
    const sent: string[] = webhook.log.map(({ body }) => JSON.parse(body).commonLabels.alertname);
    expect(sent.toSorted()).toEqual(rules.map(({ alert }) => alert).toSorted());
    expect(JSON.stringify(receivers)).not.toContain("hunter2");
  });

  test("fits a node's memory and drain into its pod's", async () => {
    const workers = { http: { drainSeconds: 90, resources: { limits: { memory: "1000Mi" } } } };
    const { podOf } = await render({ workers, master: { drainSeconds: 40 }, config: { chrome: { max_browsers: 3 } } });
    const [http, chrome] = [podOf("spinneret-worker-http"), podOf("spinneret-worker-chrome")];
    expect(await configOf(http)).toMatchObject({
      worker: { memoryLimitBytes: 800 * MB, drainMs: 90_000 },
      chrome: { enabled: false },
    });
    expect(http.spec.terminationGracePeriodSeconds).toBe(110);
    const master = podOf("spinneret-master");
    expect((await configOf(master)).master).toMatchObject({ shutdownDelayMs: 5000, drainMs: 40_000 });
    expect(master.spec.terminationGracePeriodSeconds).toBe(60);
    expect(chrome.container.resources.limits.memory).toBe("4Gi");
    expect(await configOf(chrome)).toMatchObject({
      worker: { memoryLimitBytes: 1024 * MB },
      chrome: { enabled: true, maxBrowsers: 3, retireAboveBytes: 819 * MB },
    });
    expect([http, chrome].map(({ spec }) => spec.securityContext)).toMatchObject([
      { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
      { runAsNonRoot: true, seccompProfile: { type: "Unconfined" } },
    ]);
  });

  test("gives canaries a Deployment of their own, inside their pool's budget", async () => {
    const { all, one, podOf } = await render({
      image: { ...LEAST.image, tag: "1.0" },
      workers: { http: { enabled: false }, eu: { replicas: 0 }, chrome: { canary: { replicas: 2, tag: "1.10" } } },
    });
    const rows = all("Deployment").map(({ metadata, spec }) => {
      const { labels } = spec.template.metadata;
      const over = (kind) => namesOf(all(kind).filter((object) => selects(object.spec.selector.matchLabels, labels)));
      expect(over("Deployment")).toEqual([metadata.name]);
      expect(selects(one("Service", "spinneret").spec.selector, labels)).toBe(metadata.name === "spinneret-master");
      return [metadata.name, spec.replicas, spec.template.spec.containers[0].image, ...over("PodDisruptionBudget")];
    });
    expect(rows).toEqual([
      ["spinneret-master", 2, "team/spinneret:1.0", "spinneret-master"],
      ["spinneret-worker-chrome", 1, "team/spinneret:1.0-chrome", "spinneret-worker-chrome"],
      ["spinneret-canary-chrome", 2, "team/spinneret:1.10-chrome", "spinneret-worker-chrome"],
      ["spinneret-worker-eu", 0, "team/spinneret:1.0", "spinneret-worker-eu"],
    ]);
    const { worker } = await configOf(podOf("spinneret-canary-chrome"));
    expect(worker.labels).toEqual({ pool: "chrome", track: "canary" });
  });

  test("keeps values as text, and passwords in the Secret alone", async () => {
    const { all, one, podOf } = await render(
      {
        secrets: { ...LEAST.secrets, mysqlUrl: `crawler:hunter2${AWKWARD}@tcp(127.0.0.1)/crawler` },
        workers: { http: { labels: { 'zo"ne': AWKWARD, number: "007" } } },
        config: { etcd: { username: "no", password: "${ETCD_PASSWORD}" }, GRPCServer: { max_requests: 100_000 } },
        env: [{ name: "ETCD_PASSWORD", value: "0x10" }],
        blobs: { existingClaim: "123" },
        podAnnotations: { note: AWKWARD },
        ingress: { ...INGRESS, annotations: { note: AWKWARD } },
      },
      "true",
    );
    const pod = podOf("true-spinneret-worker-http");
    expect(await configOf(pod)).toMatchObject({
      mysql: { password: `hunter2${AWKWARD}` },
      blobs: { path: pod.container.volumeMounts.find(({ name }) => name === "blobs").mountPath },
      worker: {
        labels: { 'zo"ne': AWKWARD, number: "007" },
        maxRequests: 100_000,
        etcd: { username: "no", password: "0x10" },
      },
    });
    expect(pod.spec.volumes).toContainEqual({ name: "blobs", persistentVolumeClaim: { claimName: "123" } });
    expect(pod.metadata).toMatchObject({
      annotations: { note: AWKWARD },
      labels: { "app.kubernetes.io/instance": "true" },
    });
    expect(one("Ingress", "true-spinneret").metadata.annotations.note).toBe(AWKWARD);
    expect(JSON.stringify([all("ConfigMap"), all("Deployment")])).not.toMatch(/hunter2|admin-key|metrics-token/);
  });

  test("takes an existing Secret, and keeps the longest names legal", async () => {
    const values = { secrets: { existing: "mine" }, workers: { ["p".repeat(20)]: {} } };
    const { all } = await render(values, `9.${"r".repeat(51)}`);
    expect(all("Secret")).toEqual([]);
    const references = all("Deployment").flatMap(({ spec }) => spec.template.spec.containers[0].env);
    expect(new Set(references.flatMap(({ valueFrom }) => valueFrom.secretKeyRef?.name ?? []))).toEqual(
      new Set(["mine"]),
    );
    for (const name of namesOf([...all("Service"), ...all("Deployment")]))
      expect(name).toMatch(/^[a-z][a-z\d-]{0,62}$/);
  });

  test("restarts the pods that a changed value concerns", async () => {
    const podsAt = async (values) => (await render(values)).all("Deployment").map(({ spec }) => JSON.stringify(spec));
    const before = await podsAt({});
    const changed = async (values) => (await podsAt(values)).map((pod, index) => pod !== before[index]);
    expect(await changed({ workers: { http: { capacity: 2 } } })).toEqual([false, false, true]);
    const Tasks = [{ name: "home", seeds: ["https://example.com/"] }];
    expect(await changed({ config: { Tasks } })).toEqual([true, false, false]);
    expect(await changed({ secrets: { ...LEAST.secrets, secretKey: "t".repeat(32) } })).toEqual([true, true, true]);
  });

  test("publishes the console and every route of the API, but neither metrics nor probes", async () => {
    const { paths } = (await render({ ingress: INGRESS })).one("Ingress", "spinneret").spec.rules[0].http;
    const isPublic = (url: string) =>
      paths.some(({ path, pathType }) => (pathType === "Exact" ? url === path : url.startsWith(path)));
    const wanted = ["/", "/assets/index.js", "/openapi.json", ...loadContract().rpcs.map(({ path }) => path)];
    expect(wanted.filter((url) => !isPublic(url))).toEqual([]);
    expect(["/metrics", "/readyz", "/healthz"].filter(isPublic)).toEqual([]);
  });

  const scaled = { autoscaler: { kind: "hpa" }, prometheusOperator: { enabled: true } };
  test.each([
    [{ image: {} }, "image.repository"],
    [{ image: { repository: "team/spinneret:1" } }, "/image/repository"],
    [{ image: { ...LEAST.image, tag: 1.1 } }, "/image/tag"],
    [{ etcd: {} }, "etcd.endpoints"],
    [{ secrets: { ...LEAST.secrets, adminKey: "" } }, "secrets.adminKey"],
    [{ secrets: { ...LEAST.secrets, secretKey: "short" } }, "/secrets/secretKey"],
    [{ secrets: { ...LEAST.secrets, existing: "mine" } }, "beside secrets.existing"],
    [{ workers: { http: { replica: 3 } } }, "replica"],
    [{ workers: { http: { resources: { limits: { memory: "2G" } } } } }, "/limits/memory"],
    [{ workers: { http: { canary: { replicas: 1 } } } }, "workers.http.canary.tag"],
    [{ config: { GRPCServer: { memory_limit: "9GB" } } }, "memory_limit"],
    [{ config: { blobs: { bucket: "crawls" } }, blobs: { existingClaim: "blobs" } }, "keep one"],
    [{ secrets: { ...LEAST.secrets, metricsToken: "" } }, "secrets.metricsToken"],
    [{ alerts: { enabled: true } }, "prometheusOperator.enabled"],
    [{ alerts: { webhookSecret: "hook" } }, "alerts.enabled"],
    [{ ingress: { enabled: true } }, "ingress.host"],
    [{ ...scaled, workers: { http: { autoscaling: { minReplicas: 11 } } } }, "above maxReplicas"],
    [{ ...scaled, workers: { http: { autoscaling: { scaleInBelow: 10_000 } } } }, "scaleInBelow"],
    [{ ...scaled, autoscaler: { kind: "keda" } }, "prometheusUrl"],
    [{ autoscaler: { kind: "hpa" } }, "prometheusOperator.enabled"],
  ])("refuses wrong values, and names the cause (%#)", async (values, cause) => {
    const { code, stderr } = await helm(["template", "spinneret"], values);
    expect(stderr).toContain(cause);
    expect(code).toBe(1);
  });
});
