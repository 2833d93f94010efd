import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cli, jsonLines } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { json, redirect, startSite } from "../support/site.ts";

function crawl(task, ...flags) {
  const path = scratch({ "t.json": JSON.stringify({ rate_limit: "none", ...task }) });
  return { path, run: () => cli(["run", "t.json", ...flags], { cwd: path() }) };
}

test.each([
  ["repeats its last page", () => json([{ id: 2 }])],
  ["answers 404", () => undefined],
])("an increment ends, with no dead letter, on a site that %s", async (_, beyond) => {
  const site = await startSite(
    ({ path }) => ({ "/?page=1": json([{ id: 1 }]), "/?page=2": json([{ id: 2 }]) })[path] ?? beyond(),
  );
  const rules = { page: { each: "$[*]", fields: { id: "$.id" }, follow: [{ increment: { param: "page" } }] } };
  const { stdout, stderr } = await crawl({ seeds: [site.url("/?page=1")], rules }, "--json").run();
  expect(jsonLines(stdout).map(({ id }) => id)).toEqual([1, 2]);
  expect(jsonLines(stderr).at(-1)).toMatchObject({ pages_failed: 0, skipped: { end_of_pages: 1 } });
});

test("a run that reads nothing says why, and leaves the last output alone", async () => {
  const site = await startSite({ "/": redirect("http://127.0.0.2:9/moved") });
  const { path, run } = crawl({ seeds: [site.url()], rules: { page: { fields: { title: "h1" } } } }, "--out", "o.csv");
  writeFileSync(path("o.csv"), "yesterday");
  const { code, stderr } = await run();
  expect([code, readFileSync(path("o.csv"), "utf8")]).toEqual([1, "yesterday"]);
  expect(stderr).toMatch(/allowed_domains; redirects to http:\/\/127.0.0.2:9\/moved/);
});

test("a password in a seed opens the site and appears in no item or report", async () => {
  const site = await startSite({
    "/": ({ headers }) =>
      headers.authorization === `Basic ${btoa("me:s3cret")}` ? '<a href="/gone">x</a>' : undefined,
  });
  const rules = { page: { follow: "a", fields: { link: { selector: "a", attribute: "href", type: "url" } } } };
  const { path, run } = crawl({ seeds: [site.url().replace("//", "//me:s3cret@")], rules });
  expect(jsonLines((await run()).stdout)).toMatchObject([{ link: site.url("/gone"), _url: site.url() }]);
  expect((await cli(["failures", "t"], { cwd: path() })).stdout).toContain(`  ${site.url("/gone")}`);
});

test("only harmless headers follow a redirect to another origin, whatever the others are called", async () => {
  const other = await startSite({ "/": "<h1>there</h1>" });
  const site = await startSite({ "/": redirect(other.url()) });
  const headers = { "X-Magic-Word": "please", "Accept-Language": "fr" };
  await crawl({
    seeds: [site.url()],
    allowed_domains: "127.0.0.1",
    headers,
    rules: { page: { fields: { title: "h1" } } },
  }).run();
  const seen = ({ headers: sent }) => [sent["x-magic-word"], sent["accept-language"]];
  expect([...site.pages(), ...other.pages()].map(seen)).toEqual([
    ["please", "fr"],
    [undefined, "fr"],
  ]);
});
