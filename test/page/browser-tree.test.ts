import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createElement as h, Suspense, use } from "react";
import { renderToPipeableStream } from "react-dom/server";
import { describe, expect, test } from "vitest";
import { parseHtml } from "../../spider/page/parse/html.ts";
import { parseRendered } from "../../spider/page/parse/rendered.ts";
import { outerMarkup } from "../../spider/page/parse/serialize.ts";
import { assembleStream } from "../../spider/page/parse/streamed.ts";
import { items, value } from "./read.ts";

describe("a rendered page", () => {
  const dom = (body) => `<!DOCTYPE html><html><head></head><body>${body}</body></html>`;

  test("gives the parser's tree where the parser would repair nothing", () => {
    const page = dom(
      `<p title="a&quot;>&amp;">b&nbsp;&lt;<br><!-- c --></p><script>1<2</script><template><i>d</i></template>` +
        `<svg viewBox="0 0 1 1"><use xlink:href="#e"></use><style>&gt;</style><foreignObject><img></foreignObject></svg>`,
    );
    const markup = (tree) => outerMarkup(tree.lastChild, false);
    expect(markup(parseRendered(page, () => {}))).toBe(markup(parseHtml(page)));
  });

  test("keeps its nesting in snapshots too", async () => {
    const row = (name) => dom(`<p><div>${name}</div></p>`);
    const page = { rendering: { snapshots: [row("a")], captured: [] } };
    expect(await value({ selector: "p > div", all: true }, row("b"), { page })).toEqual(["a", "b"]);
  });

  test("is parsed as any HTML once a hook has made it sloppy", async () => {
    const page = { rendering: { snapshots: [], captured: [] } };
    expect(await value({ selector: "li", all: true }, dom("<ul><li>a<li>b</ul>"), { page })).toEqual(["a", "b"]);
  });
});

test("shadow roots that the HTML declares are read as a browser shows them", async () => {
  const root = (inside) => `<template shadowrootmode=open>${inside}</template>`;
  const inner = `<x-b>${root("Now <slot></slot>")}<slot name=n>0</slot></x-b> <slot name=unit>EUR</slot>`;
  expect(await value("x-a", `<x-a>${root(inner)}unslotted<b slot=n>5</b></x-a><template>x</template>`)).toBe(
    "Now 5 EUR",
  );
});

describe("a streamed page", () => {
  const boundary = (id, fallback) => `<!--$?--><template id="B:${id}"></template>${fallback}<!--/$-->`;

  test("from React itself is read whole by every source", async () => {
    const Wait = ({ until, children }) => use(until) ?? children;
    const late = (ms, child) => h(Wait, { until: sleep(ms) }, child);
    const slow = (fallback, ...children) => h(Suspense, { fallback }, ...children);
    const row = (name) => h("tr", null, h("td", null, name));
    const table = h("table", null, h("tbody", null, slow(row("Loading"), row("a"), late(60, row("b")))));
    const main = h("main", null, slow(h("h1", null, "Loading"), late(20, h("h1", null, "Ferry")), late(40, table)));
    const body = new PassThrough();
    const stream = renderToPipeableStream(h("html", null, h("body", null, main)), {
      onShellReady: () => stream.pipe(body),
    });
    const page = await text(body);
    expect(page).toContain("Loading");
    const fields = {
      css: { selector: "main td", all: true },
      xpath: { xpath: "//main/h1" },
      regex: { regex: "<h1>(.*?)</h1>" },
      whole: "body",
    };
    expect(await items({ fields }, page)).toEqual([
      { css: ["a", "b"], xpath: "Ferry", regex: "Ferry", whole: "Ferry a b" },
    ]);
  });

  test.each([
    [
      `${boundary(0, boundary(1, "x"))}<div hidden id="S:1">y</div><div hidden id="S:0">a</div><script>$RC("B:1","S:1");$RR("B:0","S:0",[])</script>`,
      "a",
    ],
    [`${boundary(0, "x")}b<div hidden id="S:0"><div>a</div><script>$RC("B:0","S:0")</script>`, "a b"],
    [
      `${boundary(0, "x")}<div hidden id="S:0">a</div><template data-rci="" data-bid="B:0" data-sid="S:0"></template>`,
      "a",
    ],
    [`${boundary(0, "failed")}<script>$RX("B:0")</script>`, "failed"],
  ])("%s", async (page, shown) => expect(await value("main", `<main>${page}</main>`)).toBe(shown));

  test("may nest its boundaries to any depth", () => {
    const segments = Array.from({ length: 20_000 }, (_, n) => `<div hidden id="S:${n}">a${boundary(n + 1, "")}</div>`);
    expect(assembleStream(boundary(0, "") + segments.join(""))).not.toContain("hidden");
  });
});
