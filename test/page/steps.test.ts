import fc from "fast-check";
import { expect, test } from "vitest";
import { compileStep } from "../../spider/page/steps/steps.ts";

const apply = (step, value) => compileStep(step).apply(value);

test.each([
  ["£51.77", 51.77],
  ["$1,234.50 each", 1234.5],
  ["1.234,50 €", 1234.5],
  ["1\u202f234\u00a0567,8 kr", 1234567.8],
  ["CHF 1’234.50", 1234.5],
  ["₹12,34,567", 1234567],
  ["Rs.500", 500],
  ["12,5", 12.5],
  ["12,- €", 12],
  ["1,234", 1234],
  ["1.234", 1.234],
  ["0,123", 0.123],
  ["1.234.567", 1234567],
  ["１，２００円", 1200],
  ["١٢٫٥", 12.5],
  ["-$5", -5],
  ["$-5", -5],
  ["−3.5 °C", -3.5],
  ["($1,000.00)", -1000],
  ["(12)", 12],
  ["SKU-12", 12],
  ["Tea - $5", 5],
  ["10-20", 10],
  [".5", 0.5],
  ["1.5e3", 1500],
  ["5 m²", 5],
  ["2024 150", 2024],
  ["12345678901234567890", "12345678901234567890"],
  ["1.2.3", null],
  ["free", null],
])("number reads %j", (text, expected) => {
  expect(apply("number", text)).toBe(expected);
});

test("number reads back what a locale writes", () => {
  const locales = ["en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "pt-BR", "sv-SE", "ja-JP", "nl-NL"];
  const property = fc.property(fc.constantFrom(...locales), fc.integer(), (locale, cents) => {
    const text = (cents / 100).toLocaleString(locale, { style: "currency", currency: "EUR" });
    expect(apply("number", text), text).toBe(cents / 100);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test.each([
  ["2024-01-02", "2024-01-02"],
  ["2024-01-02T03:04:05.678+02:00", "2024-01-02T01:04:05.678Z"],
  ["2024-01-02 03:04", "2024-01-02T03:04:00"],
  ["20240102T030405Z", "2024-01-02T03:04:05Z"],
  ["Tue, 02 Jan 2024 23:04:05 -0530", "2024-01-03T04:34:05Z"],
  ["Tue, 02 Jan 2024 03:04:05 EST", "2024-01-02T08:04:05Z"],
  ["Tue Jan 02 03:04:05 +0000 2024", "2024-01-02T03:04:05Z"],
  ["Posted on March 3rd, 2024 at 12:30 a.m.", "2024-03-03T00:30:00"],
  ["Sept. 5, 2024, 5 PM", "2024-09-05T17:00:00"],
  ["3. März 2024 um 14:05", "2024-03-03T14:05:00"],
  ["3 de enero de 2024", "2024-01-03"],
  ["5 мая 2024", "2024-05-05"],
  ["02-Jan-2024", "2024-01-02"],
  ["２０２４年1月2日 15:04", "2024-01-02T15:04:00"],
  ["13/02/2024", "2024-02-13"],
  ["02/13/2024", "2024-02-13"],
  ["01.02.2024", "2024-02-01"],
  [1704164645, "2024-01-02T03:04:05Z"],
  ["1704164645000", "2024-01-02T03:04:05Z"],
  ["01/02/2024", null],
  ["2023-02-29", null],
  ["2024-01-02 25:00", null],
  ["yesterday", null],
])("date reads %j", (text, expected) => {
  expect(apply("date", text)).toBe(expected);
});

test.each([
  [{ number: "," }, "1.234", 1234],
  [{ number: { decimal: "," } }, "1,234", 1.234],
  ["integer", "1.234 reviews", 1234],
  ["integer", "12.7", 12],
  [{ date: "DD/MM/YYYY" }, "on 01/02/2024", "2024-02-01"],
  [{ date: "MM/DD/YYYY" }, "01/02/2024 3:04 pm", "2024-01-02T15:04:00"],
  [{ date: { format: "%m/%d/%y at %H.%M" } }, "01/02/24 at 13.05", "2024-01-02T13:05:00"],
  [{ date: "MMMM YYYY" }, "May 2024", "2024-05-01"],
  [{ regex: "SKU(.+)" }, "SKU12", "12"],
  [{ regex: "\\d" }, ["a1", "b", "2"], ["1", "2"]],
  [{ replace: [".", "$&"] }, "a.b.c", "a$&b$&c"],
  [{ replace: { regex: "(\\d+)-(\\d+)", with: "$2-$1" } }, "1-2", "2-1"],
  ["split", "a, b,,c", ["a", "b", "c"]],
  [{ split: "|" }, ["a|b", "c"], ["a", "b", "c"]],
  [{ join: "/" }, ["a", 1], "a/1"],
  ["join", [], null],
  ["upper", "é", "É"],
  ["lower", ["A"], ["a"]],
  ["title", "the ÉMIR'S tea-cup", "The Émir's Tea-Cup"],
  ["trim", "\u00a0a ", "a"],
  [{ trim: ":-" }, "-a:b:", "a:b"],
  ["first", [1, 2], 1],
  ["last", [1, 2], 2],
  ["unique", [1, "1", 1], [1, "1"]],
  ["boolean", ["Yes", "0", "maybe", true], [true, false, true]],
  ["json", 'x = {"a":[1]};', { a: [1] }],
  ["json", "nothing", null],
])("%j on %j", (step, value, expected) => {
  expect(apply(step, value)).toEqual(expected);
});

test("number and date take any text", () => {
  const text = fc.string({
    unit: fc.constantFrom(...Array.from("0129-+/.,:' TZe"), "Jan", "2024", "pm"),
    maxLength: 30,
  });
  const property = fc.property(text, (input) => {
    expect(apply("date", input) ?? "none").toMatch(/^(none|\d{4}-\d\d-\d\d.*)$/);
    expect(Number(apply("number", input))).not.toBeNaN();
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
