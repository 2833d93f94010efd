import { expect, test } from "vitest";
import { project, RUN } from "../crawl/project.ts";
import { startReceiver } from "../delivery/support.ts";
import { startSite } from "../support/site.ts";

test("a run that fails its checks exits with 1, tells why, spares the file and the sinks, and can be accepted", async () => {
  let price = "price";
  const rows = () => [1, 2, 3].map((sku) => `<li><i>s${sku}</i><b class=${price}>${sku}0</b></li>`).join("");
  const [site, notices, receiver] = await Promise.all([
    startSite({ "/": rows }),
    startSite(() => "ok"),
    startReceiver(),
  ]);
  const folder = project({
    name: "site",
    seeds: site.url(),
    rules: { list: { each: "li", key: "sku", fields: { sku: "i", price: ".price" } } },
    sinks: [
      { type: "webhook", name: "all", url: receiver.url() },
      { type: "webhook", name: "changes", url: receiver.url(), take: "changes" },
    ],
    notify: { type: "webhook", url: notices.url("/runs") },
    max_run_retries: 1,
    run_retry_backoff: "1ms",
  });
  const sent = () => receiver.batches.splice(0).flatMap(({ items }) => items.map(({ data }) => data));
  await folder.crawl();
  const good = folder.items();
  expect(sent()).toHaveLength(6);

  price = "amount";
  const { code, stderr } = await folder.command(...RUN);
  const figures = "rules.list.fields.price: its fill rate fell from 100% (3 of 3) in run 1 to 0% (0 of 3)";
  expect([code, folder.items(), sent()]).toEqual([1, good, []]);
  expect(stderr).toContain(`failed the check min_fill: ${figures}`);
  expect(stderr).toContain("let it stand with: spinneret accept site");
  const told = notices.hits("/runs").map(({ body }) => JSON.parse(String(body)));
  expect(told.map(({ status }) => status)).toEqual(["SUCCEEDED", "FAILED", "FAILED"]);
  expect(told[2].reason).toContain(figures);
  expect(await folder.ask("status", "site")).toMatchObject({ run_id: 3, retry: 1, base_run_id: 1, items: 3 });

  expect(await folder.ask("accept", "site")).toMatchObject({ status: "SUCCEEDED", accepted: true, failed_checks: [] });
  expect((await folder.command("deliver", "task.json")).code).toBe(0);
  const delivered = sent();
  expect(delivered.map(({ price }) => price)).toEqual(Array(6).fill(null));
  expect(delivered.flatMap(({ _before }) => _before?.price ?? [])).toEqual(["10", "20", "30"]);
  expect(await folder.crawl()).toMatchObject({ status: "SUCCEEDED", base_run_id: 3 });
});
