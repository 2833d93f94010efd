import { describe, expect, test } from "vitest";
import { layerOnNode, parseOnNode } from "../../spider/offload/parse.ts";
import { anyPattern, weightOf, withPatterns } from "../../spider/pattern.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { crawlWith } from "../secrets/support.ts";
import { page, redirect, startSite } from "../support/site.ts";

/** Too heavy for the main thread, and quick in a thread. */
const heavy = (word: string) => `${word}|${"z{1000}".repeat(13)}`;

describe("a pattern's weight", () => {
  test.for([
    ["/shop/", 6],
    ["[a-f]{32}", 40],
    ["(ab{10}){10}", 120],
    [String.raw`\pL`, 203],
  ] as const)("of %s is %i", ([source, weight]) => expect(weightOf(source)).toBe(weight));
});

test("a cheap match is answered at once, and a costly one by a thread", async () => {
  expect(withPatterns(null, () => anyPattern(["shop"])("/shop"))).toBe(true);
  const fits = anyPattern([heavy("shop")]);
  const answers = withPatterns(null, () => ["/shop", "/blog"].map(fits));
  expect(answers).toBeInstanceOf(Promise);
  expect(await answers).toEqual([true, false]);
});

test("a large task is read in a thread, with the same result and the same refusals", async () => {
  const seeds = Array.from({ length: 600 }, (_, n) => `http://site.test/${n}`);
  const definition = { seeds, rules: { page: { fields: { title: "title" } } } };
  let turned = false;
  setImmediate(() => (turned = true));
  expect(await parseOnNode(definition)).toEqual(parseTask(definition));
  expect(turned).toBe(true);
  await expect(parseOnNode({ ...definition, deny_patterns: "(" })).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining("deny_patterns"),
  });
  await expect(layerOnNode(`seeds = ${JSON.stringify(seeds)}\nname =`, "toml", "the task")).rejects.toThrow("line 2");
});

test("costly patterns decide on seeds, redirects and fetchers as cheap ones do", async () => {
  const site = await startSite({ "/a": redirect("/denied/2"), "/b": redirect("/item"), "/item": page("Item") });
  const { items, requests } = await crawlWith(
    {},
    {
      seeds: ["/a", "/b", "/denied/1"].map(site.url),
      deny_patterns: heavy("denied"),
      url_fetchers: { pattern: heavy("item"), fetcher: "http" },
      rules: { page: {}, item: { match: heavy("item"), fields: { title: "title" } } },
    },
  );
  expect(items).toMatchObject([{ title: "Item", _rule: "item" }]);
  expect(site.log.map(({ path }) => path).sort()).toEqual(["/a", "/b", "/item"]);
  expect(requests.map(({ fetcher_reason: why }) => why)).toContain("named by its url_fetchers");
});
