import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { condaProgram } from "../../scripts/conda-packages.mjs";
import { requireProgram } from "../../scripts/servers/daemon.mjs";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { ROOT, startProcess, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { startSite } from "../support/site.ts";
import { amtool, startAlertmanager } from "./alertmanager.ts";
import { check, configOf, startNode } from "./container.ts";

const COMPOSE = condaProgram("docker-compose");
const PASSWORDS = {
  MYSQL_PASSWORD: "p@ss:w/rd%",
  MYSQL_ROOT_PASSWORD: "root-password",
  SPINNERET_KEY: "admin-key",
  SPINNERET_SECRET_KEY: "s".repeat(32),
  SPINNERET_METRICS_TOKEN: "metrics-token",
  GRAFANA_PASSWORD: "grafana-password",
};

function compose(env = PASSWORDS) {
  const args = ["--file", join(ROOT, "deploy/compose.yaml"), "--env-file", "/dev/null", "config", "--format", "json"];
  return startProcess(COMPOSE, args, { env }).ended;
}

async function project(env = {}) {
  const { stdout, stderr } = await compose({ ...PASSWORDS, ...env });
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

const services = async () => (await project()).services;
const PROMETHEUS = readFileSync(join(ROOT, "deploy/prometheus/prometheus.yml"), "utf8");

/** With its configuration mounted, after `edit`. */
function containerOf({ command, environment, volumes }, edit = (text: string) => text) {
  const { source, target } = volumes.find(({ type }) => type === "bind");
  const path = scratch({ "config.toml": edit(readFileSync(source, "utf8")) })("config.toml");
  return { args: command.map((arg) => (arg === target ? path : arg)), env: environment };
}

describe.skipIf(!COMPOSE)("the Compose file", () => {
  test.each(Object.keys(PASSWORDS))("has no default for %s", async (name) => {
    const { code, stderr } = await compose({ ...PASSWORDS, [name]: "" });
    expect(stderr).toContain(`${name} is missing a value`);
    expect(code).not.toBe(0);
  });

  test("publishes ports on loopback alone, checks each service's health, and mounts files that exist", async () => {
    for (const { ports = [], volumes, healthcheck } of Object.values(await services())) {
      for (const port of ports) expect(port.host_ip).toBe("127.0.0.1");
      expect(healthcheck.test[0]).toBe("CMD");
      expect(volumes.filter(({ type, source }) => type === "bind" && !existsSync(source))).toEqual([]);
    }
  });

  test.each([
    ["master", "master-2"],
    ["worker", "worker"],
  ])("starts a %s, which is unhealthy without its servers and ends on SIGTERM", async (role, name) => {
    const { [name]: service, mysql } = await services();
    const { MYSQL_USER: user, MYSQL_PASSWORD: password, MYSQL_DATABASE: database } = mysql.environment;
    const config = await configOf(containerOf(service));
    expect(config.mysql).toMatchObject({ host: "mysql", user, password, database });
    expect(service.volumes).toContainEqual(expect.objectContaining({ source: "blobs", target: config.blobs.path }));
    expect(config.worker.drainMs).toBeLessThan(Number.parseInt(service.stop_grace_period, 10) * 1000);
    expect(config.worker.memoryLimitBytes + config.chrome.maxBrowsers * config.chrome.retireAboveBytes).toBeLessThan(
      Number(service.mem_limit),
    );

    const nobody = `127.0.0.1:${await freePort()}`;
    const container = containerOf(service, (text) => text.replace(/mysql:3306|etcd:2379/g, nobody));
    const [facts, node] = await Promise.all([check(container), startNode(container)]);
    expect(facts).toMatchObject({ etcd: [nobody], has_admin_key: true, has_secret_key: true });
    const [, port, path] = /127\.0\.0\.1:(\d+)(\/\w+)/.exec(service.healthcheck.test.at(-1))!;
    expect(Number(port)).toBe(config[role].http.port);
    expect(await node.statusOf(path)).toBe(503);
    const authorization = `Bearer ${PASSWORDS.SPINNERET_METRICS_TOKEN}`;
    expect([await node.statusOf("/metrics"), await node.statusOf("/metrics", { authorization })]).toEqual([401, 200]);
    expect(await node.kill("SIGTERM")).toMatchObject({ code: 0 });
  });

  test("has Prometheus scrape every node, with their token", async () => {
    const { services: all, secrets } = await project();
    const [{ source, target }] = all.prometheus.secrets;
    expect(secrets[source].environment).toBe("SPINNERET_METRICS_TOKEN");
    const rules = all.prometheus.volumes.find((volume) => volume.target === "/etc/prometheus/alerts.yml").source;
    const file = scratch({
      "prometheus.yml": PROMETHEUS.replaceAll(target, "token"),
      "alerts.yml": readFileSync(rules, "utf8"),
      token: PASSWORDS.SPINNERET_METRICS_TOKEN,
    })("prometheus.yml");
    const authorization = { credentials_file: target };
    expect(await startProcess(requireProgram("promtool"), ["check", "config", file]).ended).toMatchObject({ code: 0 });
    const running = (role: string) => Object.keys(all).filter((name) => all[name].command?.[0] === role);
    const { master, worker } = await configOf(containerOf(all.worker));
    expect(parse(PROMETHEUS).scrape_configs).toMatchObject([
      {
        job_name: "spinneret-master",
        authorization,
        static_configs: [{ targets: running("master").map((name) => `${name}:${master.http.port}`) }],
      },
      {
        job_name: "spinneret-worker",
        authorization,
        dns_sd_configs: [{ names: running("worker"), port: worker.http.port }],
      },
    ]);
  });

  test("sends Prometheus's alerts through Alertmanager to the webhook, each task's apart", async () => {
    const webhook = await startSite(() => ({ status: 200 }));
    const { services: all, configs } = await project({ ALERT_WEBHOOK_URL: webhook.url("/hook?to=a,b&key=[1]") });
    const [{ targets }] = parse(PROMETHEUS).alerting.alertmanagers[0].static_configs;
    expect(targets).toEqual([`alertmanager:${all.alertmanager.ports[0].target}`]);
    const [{ source, target }] = all.alertmanager.configs;
    expect(all.alertmanager.command).toContain(`--config.file=${target}`);

    const { fire } = await startAlertmanager(configs[source].content);
    for (const task of ["news", "shop"]) await fire({ alertname: "SpinneretHighFailureRate", tenant: "acme", task });
    await until(() => webhook.log.length === 2);
    const sent = webhook.log.map(({ path, body }) => `${path} ${JSON.parse(body).commonLabels.task}`);
    expect(sent.toSorted()).toEqual(["/hook?to=a,b&key=[1] news", "/hook?to=a,b&key=[1] shop"]);
  });

  test("gives Alertmanager a valid file without a webhook too", async () => {
    const { content } = (await project()).configs.alertmanager;
    expect(await amtool("check-config", scratch({ "a.yml": content })("a.yml"))).toContain("SUCCESS");
    expect(parse(content).receivers).toEqual([{ name: "webhook" }]);
  });
});
