import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const markdownIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => posix.join(folder, name));

/** As GitHub names a heading's anchor. */
const slug = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

function read(page) {
  const tokens = new MarkdownIt().parse(readFileSync(join(ROOT, page), "utf8"), {});
  const headings = tokens.filter((_, index) => tokens[index - 1]?.type === "heading_open");
  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .map((token) => token.attrGet("href") ?? token.attrGet("src"))
    .filter((link) => link !== null && !/^[a-z]+:/.test(link))
    .map((link) => decodeURI(link).split("#"))
    .map(([path, anchor]) => ({ file: path ? posix.join(posix.dirname(page), path) : page, anchor }));
  return { anchors: headings.map(({ children }) => slug(children.map(({ content }) => content).join(""))), links };
}

const pages = new Map([...markdownIn("."), ...markdownIn("docs")].map((page) => [page, read(page)]));

test("every relative link leads to a file, and its anchor to a heading", () => {
  const broken = [...pages].flatMap(([page, { links }]) =>
    links
      .filter(
        ({ file, anchor }) => !(anchor ? pages.get(file)?.anchors.includes(anchor) : existsSync(join(ROOT, file))),
      )
      .map(({ file, anchor }) => `${page}: ${file}${anchor ? `#${anchor}` : ""}`),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = pages.get("README.md").links.map(({ file }) => file);
  expect(markdownIn("docs").filter((page) => !linked.includes(page))).toEqual([]);
});
