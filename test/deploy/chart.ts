// Renders the chart with the real helm.
import { join } from "node:path";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { condaProgram } from "../../scripts/conda-packages.mjs";
import { ROOT, startProcess } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

export const HELM = condaProgram("helm");
export const CHART = join(ROOT, "deploy/helm/spinneret");

/** What every install must give. */
export const LEAST = {
  image: { repository: "team/spinneret" },
  etcd: { endpoints: ["127.0.0.1:2379"] },
  secrets: {
    mysqlUrl: "mysql://crawler:pw@127.0.0.1/crawler",
    adminKey: "admin-key",
    secretKey: "s".repeat(32),
    metricsToken: "metrics-token",
  },
};

export function helm(args: string[], values: object) {
  const file = scratch({ "values.json": JSON.stringify({ ...LEAST, ...values }) })("values.json");
  return startProcess(HELM, [...args, CHART, "--namespace", "crawl", "--values", file]).ended;
}

export async function render(values: object = {}, release = "spinneret") {
  const { stdout, stderr, code } = await helm(["template", release], values);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const objects = parseAllDocuments(stdout).map((document) => {
    expect(document.errors).toEqual([]);
    return document.toJS();
  });
  const all = (kind: string) => objects.filter((object) => object?.kind === kind);
  const one = (kind: string, name: string) => all(kind).find(({ metadata }) => metadata.name === name);

  /** A Deployment's container, with its configuration and variables as the kubelet would give them. */
  function podOf(name: string) {
    const { spec, metadata } = one("Deployment", name).spec.template;
    const [container] = spec.containers;
    const fields = { "metadata.name": `${name}-abc12`, "status.podIP": "127.0.0.1" };
    const valueOf = ({ secretKeyRef: secret, fieldRef }) =>
      secret
        ? Buffer.from(one("Secret", secret.name).data[secret.key], "base64").toString()
        : fields[fieldRef.fieldPath];
    const env = Object.fromEntries(container.env.map((item) => [item.name, item.value ?? valueOf(item.valueFrom)]));
    const args: string[] = container.args.map((arg) => arg.replace(/\$\((\w+)\)/g, (_, variable) => env[variable]));
    const { mountPath } = container.volumeMounts.find((mount) => mount.name === "config");
    const path = scratch(one("ConfigMap", spec.volumes.find(({ configMap }) => configMap).configMap.name).data);
    return { spec, metadata, container, env, args: args.map((arg) => arg.replace(mountPath, path())) };
  }
  return { all, one, podOf };
}
