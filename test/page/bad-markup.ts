import fc from "fast-check";
import { html } from "parse5";

const words = (text) => fc.constantFrom(...text.split(/\s+/));
const joined = (part, maxLength) => fc.array(part, { maxLength, size: "max" }).map((parts) => parts.join(""));
const often = (weight, arbitrary) => ({ weight, arbitrary });

const space = fc.constantFrom(" ", " ", "\n", "\t", "\f", "\r", "\r\n", "  ", "\n\n");
const text = fc.oneof(
  space,
  words("x word é 日本 😀 \0 \0\0 \uFFFD \u00A0 \v \u013C \u0130 ſ \u212A 1 = ; #"),
  words("& &amp; &amp &ampx &amp= &lt &notit; &notin; &#10; &#13; &#32; &#0; &#x41 &#x; &# &#xD800; &#128; &nGt; &no;"),
);
const syntax = words(`< > </ /> / </> <! <? <!- <!-- --> --!> -- - ! <!--> <!---> <![CDATA[ ]]> ] " ' = =" =' \`
  <a <B </a <p <script <script> </script </script> </SCRIPT <style> </style </title <title> <textarea> </textarea
  <!DOCTYPE <!doctype html PUBLIC SYSTEM <svg> <math> <pre> <table> a b`);
const doctype = fc.constantFrom(
  "",
  "<!DOCTYPE html>",
  "<!DOCTYPE html><body>",
  '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">',
  '<!doctype html public "-//W3C//DTD XHTML 1.0 Transitional//EN" "x">',
);

const attributeName = words(`id ID class href type encoding color xlink:href xml:lang xmlns viewbox definitionurl
  __proto__ constructor 1 0 É = a"b <`);
const attributeValue = fc.oneof(words("hidden text/html x y/"), joined(text, 3));
const attribute = fc
  .tuple(fc.oneof(often(5, space), often(1, words("/ //"))), attributeName, attributeValue, fc.nat(5))
  .map(
    ([gap, name, value, form]) =>
      gap + name + ["", `=${value}`, `='${value}'`, ` = "${value}"`, `="${value}"`, "="][form],
  );

/** Tags from a few names at a time, so that they meet one another. */
function tags(name) {
  const attributes = fc.oneof(often(3, fc.constant("")), often(1, joined(attribute, 3)));
  const start = fc.tuple(name, attributes, words("> > > > />")).map((parts) => `<${parts.join("")}`);
  const end = fc
    .tuple(name, fc.constantFrom(">", ">", ">", ">", " x='>'>", "/>"))
    .map((parts) => `</${parts.join("")}`);
  const whole = fc
    .tuple(name, attributes, joined(text, 2))
    .map(([tag, rest, inner]) => ["<", tag, rest, ">", inner, "</", tag, ">"].join(""));
  return joined(fc.oneof(often(8, start), often(5, end), often(3, whole), often(5, text), often(1, syntax)), 50);
}

const FAMILIES = [
  "a A b b i nobr font p div span li button object x-y",
  "table tbody tr td td th caption colgroup col a b p span div select option form input template",
  "svg math mi mtext annotation-xml foreignObject desc title mglyph g p b a span div font table td template br",
  "ul ol dl li li dd dt p div address h1 h2 pre listing span em label ruby rt form",
  "html head body frameset frame noframes meta title script style noscript template p span li a textarea",
  "svg desc title math mi table thead tr td caption select option template form rt ruby b nobr clipPath",
];

export const badMarkup = {
  "broken syntax": joined(fc.oneof(often(3, syntax), often(2, text)), 30),
  "scripts with comments": joined(
    words("<!-- --> - > < <script> <SCRIPT/ <scriptx </script> </script </scriptx x"),
    12,
  ).map((script) => `<script>${script}<p>`),
  "misnested tags": fc
    .tuple(doctype, fc.oneof(...FAMILIES.map((names) => tags(words(names)))))
    .map((parts) => parts.join("")),
  "cells that leave markers behind": fc
    .tuple(fc.integer({ min: 20, max: 40 }), tags(words("table tr td td caption object marquee template a b i p div")))
    .map(([cells, rest]) => `<i><table>${"<td><b><object>".repeat(cells)}${rest}x`),
  "any tags": fc.tuple(doctype, tags(fc.constantFrom(...Object.values(html.TAG_NAMES)))).map((parts) => parts.join("")),
};
