import { expect, test } from "vitest";
import { compileStep } from "../../spider/page/steps/steps.ts";
import { read } from "./read.ts";

test.each([
  ["mask", "ada@a.example", "a***@a.example"],
  ["mask", "a@a.example", "***@a.example"],
  ["mask", "Ada 😀", "*****"],
  [{ mask: 4 }, 5550123, "***0123"],
  [{ mask: { start: 1, end: 1 } }, "😀𠮷田😀", "😀**😀"],
  [{ mask: { start: 2, end: 2 } }, ["abcd", "abcde", {}], ["****", "ab*de"]],
  ["hash", "abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"],
  [{ hash: "sha256" }, "", ""],
  // RFC 4231, test case 2.
  [
    { hash: { key: "Jefe" } },
    "what do ya want for nothing?",
    "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
  ],
])("%j of %j", (step, value, expected) => {
  expect(compileStep(step).apply(value)).toEqual(expected);
});

test.each([{ mask: -1 }, { mask: { middle: 1 } }, { mask: "4" }, { hash: "md5" }, { hash: { key: "" } }])(
  "%j is refused",
  (step) => {
    expect(() => compileStep(step)).toThrow("expected");
  },
);

test.each(["mask", "hash"])("a value bound for %s is not quoted when an earlier step rejects it", async (step) => {
  const field = { selector: "p", required: true, post_process: [{ regex: "\\d+" }, step] };
  expect(await read({ fields: { phone: field } }, "<p>Ada Lovelace</p>")).toMatchObject({
    detail: "fields.phone was found, but the step regex rejected it",
  });
});
