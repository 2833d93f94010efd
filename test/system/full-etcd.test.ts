import { Etcd3 } from "etcd3";
import { expect, onTestFinished, test } from "vitest";
import { titleTask } from "../crawl/project.ts";
import { until } from "../support/cli.ts";
import { page, startSite } from "../support/site.ts";
import { startFleet } from "./fleet.ts";

test("an idle cluster adds nothing to etcd, and names a full one until it is cleared", {
  timeout: 120_000,
}, async () => {
  const fleet = await startFleet();
  const nodes = [...(await fleet.populate(1, 1)), ...fleet.masters];
  const client = new Etcd3({ hosts: fleet.etcd.endpoints });
  onTestFinished(() => client.close());
  const header = async () => (await client.maintenance.status()).header;
  const pages = (path) => Promise.all(nodes.map(async ({ url }) => (await fetch(url + path)).text()));

  await until(() => client.get("/crawler/assignments/w1").string());
  const { revision, member_id: memberID } = await header();
  const { workers } = await fleet.when("/api/cluster", (view) => view.workers[0]?.load && view.masters[0]?.load);
  await fleet.when("/api/cluster", (view) => view.workers[0].load.at > workers[0].load.at);
  expect((await header()).revision).toBe(revision);

  await client.maintenance.alarm({ action: "Activate", memberID, alarm: "Nospace" });
  await until(async () => (await pages("/readyz")).every((text) => /etcd is full.*alarm disarm/.test(text)));
  for (const text of await pages("/metrics")) expect(text).toContain("\nspinneret_etcd_full 1\n");
  const site = await startSite(({ path }) => page(path));
  await fleet.submit(titleTask(site.url("/1")));
  expect(await fleet.status("site")).toMatchObject({ wait: { reason: "etcd_full" } });

  await client.maintenance.alarm({ action: "Deactivate", memberID, alarm: "Nospace" });
  await fleet.succeeded("site");
  await until(async () => (await pages("/metrics")).every((text) => text.includes("\nspinneret_etcd_full 0\n")));
  for (const node of nodes) {
    expect((await fetch(`${node.url}/readyz`)).status).toBe(200);
    const said = node.logs().filter(({ endpoints }) => endpoints);
    expect(said.map(({ message }) => message)).toEqual(["etcd is full, so no run can start", "etcd has space again"]);
  }
});
