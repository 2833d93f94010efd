import { expect, test } from "vitest";
import { changeRowOf } from "../../console/pages/items/change-rows.ts";
import { differingFields, sharedEnds } from "../../console/pages/items/differences.ts";
import { columnsOf, MAX_COLUMNS, rowOf } from "../../console/pages/items/rows.ts";
import { fileName, lineOf, nameOf } from "../../console/pages/items/values.ts";

test("any value is one short line", () => {
  const values = [null, "", [], {}, ["a", 1], { a: [1, { b: null }] }, "a\n b", "gpj.\u202Eexe", "9007199254740993"];
  expect(values.map(lineOf)).toEqual([
    ...["null", '""', "[]", "{}", "a, 1", "a: [1, {b: null}]", "a b", "gpj.\\u202Eexe", "9007199254740993"],
  ]);
  const deep = JSON.parse("[".repeat(3000) + "]".repeat(3000));
  for (const large of ["😀".repeat(500_000), `x${"😀".repeat(500)}`, Array(100_000).fill(""), deep]) {
    expect(lineOf(large).length).toBeLessThan(202);
    expect(lineOf(large).isWellFormed()).toBe(true);
  }
});

test("columns keep the items' order, under any name, up to a limit", () => {
  const texts = ['{"z":null,"__proto__":"p","":1,"_url":"u"}', '{"z":2.5,"":"one","constructor":[]}'];
  const { columns, someHidden } = columnsOf(texts.map((text, at) => rowOf(JSON.parse(text), at + 1)));
  expect(columns.map(({ field, numeric }) => `${nameOf(field)} ${numeric}`)).toEqual([
    ...["z true", "__proto__ false", '"" false', "constructor false"],
  ]);
  expect(someHidden).toBe(false);
  const wide = columnsOf([rowOf(Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`f${n}`, n])), 1)]);
  expect([wide.columns.length, wide.someHidden]).toEqual([MAX_COLUMNS, true]);
});

test("a change names the fields that differ, and shows long texts from where they part", () => {
  const before = { a: { x: 1, y: 2 }, b: "1", gone: null, _fetched_at: "then" };
  const after = { a: { y: 2, x: 1 }, b: 1, toString: null, _fetched_at: "now" };
  expect(differingFields(before, after)).toEqual(["b", "toString", "gone"]);
  expect(sharedEnds("costs 12.50 now", "costs 12.90 now")).toEqual({ head: 6, tail: 4 });
  expect(sharedEnds("很好", "很好很好")).toEqual({ head: 2, tail: 0 });
  const [was, now] = ["old", "new"].map((end) => ({ body: `${"word ".repeat(900)}${end}` }));
  expect(changeRowOf({ change: "changed", before: was, after: now }).fields).toEqual([
    { field: "body", before: "…d word word old", after: "…d word word new" },
  ]);
});

test("a file's name is harmless and short", () => {
  expect(fileName(["../图书 a\u202E/b", "run", 3], "csv")).toBe("图书-a-b-run-3.csv");
  expect(fileName(["x".repeat(200), "run", 3], "csv")).toBe(`${"x".repeat(74)}-run-3.csv`);
});
