import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project, titleTask } from "../crawl/project.ts";
import { json, rateBreach, redirect, startSite } from "../support/site.ts";

test("rendered pages keep the rate, the scope and robots.txt, and give hash routes, captures, screenshots and files", async () => {
  const routes =
    "const show = () => { t.textContent = location.hash.slice(2) || 'home'; }; onhashchange = show; show(); fetch('/data');";
  const links = ["#/one", "#/two", "/moved", "/leaves"].map((to) => `<a href="${to}">on</a>`).join("");
  const site = await startSite({
    "/robots.txt": { headers: { "content-type": "text/plain" }, body: "User-agent: *\nDisallow: /private" },
    "/": `<h1 id="t"></h1>${links}<b data-file="/manual.pdf"></b><script>${routes}</script>`,
    "/data": json({ stock: 7 }),
    "/moved": redirect("/private"),
    "/leaves": "<script>location = 'http://127.0.0.2:9/away'</script>",
    "/manual.pdf": { headers: { "content-type": "application/pdf" }, body: "%PDF" },
  });
  const fields = { title: "h1", stock: "$.stock", manual: { selector: "b", attribute: "data-file", type: "file" } };
  const folder = project(
    titleTask(site.url(), {
      fetcher: "chrome",
      rate_limit: "3/1s",
      chrome: { screenshot: true },
      rules: { page: { fields, follow: "a" } },
    }),
  );
  expect(await folder.crawl()).toMatchObject({
    pages_done: 3,
    pages_failed: 0,
    skipped: { robots: 2, out_of_scope: 2 },
  });
  expect(
    folder
      .items()
      .map(({ title, stock }) => `${title} ${stock}`)
      .sort(),
  ).toEqual(["home 7", "one 7", "two 7"]);
  expect(
    rateBreach(
      site.log.filter(({ path }) => !/data|favicon/.test(path)),
      3,
      250,
    ),
  ).toBeNull();
  const [{ manual, _screenshot: screenshot }] = folder.items();
  const blob = (reference) => readFileSync(folder.path(`.spinneret/blobs/1/${reference}`), "latin1");
  expect([blob(manual), blob(screenshot).slice(1, 4), site.hits("/private")]).toEqual(["%PDF", "PNG", []]);
  expect((await folder.command("why", "site", site.url("/#/two"))).stdout).toContain(`${site.url("/#/two")}\n  done`);
});
