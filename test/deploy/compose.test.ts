import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { condaProgram } from "../../scripts/conda-packages.mjs";
import { requireProgram } from "../../scripts/servers/daemon.mjs";
import { freePort } from "../../scripts/servers/free-port.mjs";
import { ROOT, startProcess } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { check, configOf, startNode } from "./container.ts";

const COMPOSE = condaProgram("docker-compose");
const PASSWORDS = {
  MYSQL_PASSWORD: "p@ss:w/rd%",
  MYSQL_ROOT_PASSWORD: "root-password",
  SPINNERET_KEY: "admin-key",
  SPINNERET_SECRET_KEY: "s".repeat(32),
  GRAFANA_PASSWORD: "grafana-password",
};

function compose(env = PASSWORDS) {
  const args = ["--file", join(ROOT, "deploy/compose.yaml"), "--env-file", "/dev/null", "config", "--format", "json"];
  return startProcess(COMPOSE, args, { env }).ended;
}

async function services() {
  const { stdout, stderr } = await compose();
  expect(stderr).toBe("");
  return JSON.parse(stdout).services;
}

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
    expect(await node.kill("SIGTERM")).toMatchObject({ code: 0 });
  });

  test("has Prometheus scrape every node", async () => {
    const file = join(ROOT, "deploy/prometheus/prometheus.yml");
    expect(await startProcess(requireProgram("promtool"), ["check", "config", file]).ended).toMatchObject({ code: 0 });
    const all = await services();
    const running = (role: string) => Object.keys(all).filter((name) => all[name].command?.[0] === role);
    const { master, worker } = await configOf(containerOf(all.worker));
    expect(parse(readFileSync(file, "utf8")).scrape_configs).toMatchObject([
      {
        job_name: "spinneret-master",
        static_configs: [{ targets: running("master").map((name) => `${name}:${master.http.port}`) }],
      },
      { job_name: "spinneret-worker", dns_sd_configs: [{ names: running("worker"), port: worker.http.port }] },
    ]);
  });
});
