import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { value } from "./read.ts";

const textOf = (type, html) => value({ type }, html);
const math = (inside, attributes = "") => `<math${attributes}>${inside}</math>`;
const annotated = (tex, attributes) =>
  math(`<semantics><mi>z</mi><annotation encoding="application/x-tex">${tex}</annotation></semantics>`, attributes);
const katex = (tex) =>
  `<span class=katex><span class=katex-mathml>${annotated(tex)}</span><span class=katex-html aria-hidden=true>z</span></span>`;
const wiki = (tex) =>
  `<span class=mwe-math-element><span style="display: none">${annotated(`{\\displaystyle ${tex}}`)}</span><img src=/f.svg class=mwe-math-fallback-image-inline aria-hidden=true alt=z></span>`;
const drawn = (kind, code) => `<mjx-${kind}><mjx-c class="mjx-c${code} TEX-I"></mjx-c></mjx-${kind}>`;

describe("formulas", () => {
  test.each([
    [`a ${katex("x_1^2")} b`, "a $x_1^2$ b"],
    [`a<span class=katex-display>${katex("x % why\n+ 1")}</span>b`, "a\n\n$$x + 1$$\n\nb"],
    [wiki("\\sqrt{2}"), "$\\sqrt{2}$"],
    [
      `a <span class=MathJax_Preview>x2</span><span class=MathJax><nobr><span class=math>x2</span></nobr></span><script type="math/tex">x^2</script>`,
      "a $x^2$",
    ],
    [`a<div class=MathJax_Display>y</div><script type="math/tex; mode=display">y</script>`, "a\n\n$$y$$"],
    [
      `<mjx-container class=MathJax display=true><mjx-math>y</mjx-math><mjx-assistive-mml>${math("<mi>y</mi>")}</mjx-assistive-mml></mjx-container>`,
      "$$y$$",
    ],
    [
      `<mjx-container><mjx-math><mjx-msubsup>${drawn("mi", "1D465")}<mjx-script>${drawn("mn", "32")}${drawn("mn", "31")}</mjx-script></mjx-msubsup></mjx-math></mjx-container>`,
      "$x_1^2$",
    ],
    [math("<mfrac><mn>1</mn><msqrt><mi>π</mi><mi>r</mi></msqrt></mfrac>"), "$\\frac{1}{\\sqrt{\\pi r}}$"],
    [
      math(
        "<munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>0</mn></mrow><mi>n</mi></munderover><mover><mi>v</mi><mo>→</mo></mover>",
      ),
      "$\\sum_{i=0}^n\\vec{v}$",
    ],
    [
      math("<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr></mtable>"),
      "$\\begin{matrix}1 & 2 \\\\ 3\\end{matrix}$",
    ],
    [`<span class="math notranslate">\\(a_i\\)</span> <img class=latex src=/l alt="b^2">`, "$a_i$ $b^2$"],
    ["<script src=/mathjax.js></script><p>\\(a_i\\) or $b^2$ for $5 or $6", "$a_i$ or $b^2$ for $5 or $6"],
    ["<p>\\(a\\) <span class=math>easy</span>", "\\\\(a\\\\) easy"],
  ])("%s", async (html, text) => {
    expect(await textOf("markdown", html)).toBe(text);
  });

  test("TeX makes no element in a reader that knows no formulas", async () => {
    const page = `${katex("&lt;img src=x> [a](b) `")} <code>&lt;img src=x></code>`;
    expect(new MarkdownIt({ html: true }).render(await value({ type: "markdown" }, page))).not.toMatch(/<img|<a /);
  });
});

describe("marks, lists and tables", () => {
  test.each([
    ["2<sup>2<sup>n</sup></sup> a<sup>1</sup><sup>2</sup>", "2<sup>2<sup>n</sup></sup> a<sup>1</sup><sup>2</sup>"],
    ["<code>2<sup>31</sup></code><pre>2<sup>31</sup></pre>", "`2`<sup>`31`</sup>\n\n```\n2³¹\n```"],
    ["H<span style='vertical-align:sub'>2</span>O", "H<sub>2</sub>O"],
    ["<del>50€</del>30€ <span class=line-through>a</span>", "<del>50€</del>30€ ~~a~~"],
    ["<p style='text-decoration: line-through'>a</p><p class='hover:line-through'>b", "~~a~~\n\nb"],
    ["<ol reversed><li>a<li>b<li>c</ol>", "3. a\n2. b\n1. c"],
    ["<ol start=-1><li>a<li>b<li value=7>c<li>d</ol>", "- \\-1. a\n0. b\n7. c\n8. d"],
    ["<ul><li><input type=checkbox checked>a<li><input type=checkbox><p>b</ul>", "- [x] a\n- [ ] b"],
    ["<input type=checkbox><p>a</p><input type=checkbox id=menu-toggle>b", "a\n\nb"],
    [
      "<table><tr><th>a<th>b<tr><td rowspan=2>c<td rowspan=2>d<tr><tr><td rowspan=0>e<td>f<tr><td>g</table>",
      "| a | b |\n| --- | --- |\n| c | d |\n| e | f |\n|  | g |",
    ],
  ])("%s", async (html, text) => {
    expect(await textOf("markdown", html)).toBe(text);
  });
});

describe("icons", () => {
  test.each([
    ["<i class='fa-solid fa-circle-check'></i>", "✓"],
    ["<span class=icon><svg class='lucide lucide-x' aria-hidden=true></svg></span>", "✗"],
    ["<svg><use xlink:href='#icon-tick'/></svg>", "✓"],
    ["<i class=material-icons>close</i>", "✗"],
    ["<svg role=img aria-label=Included class=check></svg>", "Included"],
    ["<svg><title>Linux</title></svg>", "Linux"],
    ["<span role=img aria-label='4 of 5'>★★★★★</span>", "4 of 5"],
    ["<span role=img aria-label=party>🎉</span><img src=/e.png alt=✅>", "🎉✅"],
    ["<i class='fa fa-user-check'></i><i class='fa fa-check invisible'></i><svg aria-label=chevron-down></svg>a", "a"],
    ["<label><input type=checkbox><i class=icon-check></i>Wifi</label>", "[ ] Wifi"],
    ["<svg aria-label=Yes></svg><span class=sr-only>Yes</span>", "Yes"],
    ["<button><svg aria-label=Search></svg>Go</button>", "Go"],
  ])("%s", async (icon, text) => {
    expect(await textOf("markdown", `<ul><li>${icon}</ul>`)).toBe(`- ${text}`);
  });
});

describe("code languages", () => {
  test.each([
    ["<div class='mw-highlight mw-highlight-lang-lua mw-content-ltr'><pre>", "lua"],
    ["<pre class='code python'>", "python"],
    ["<pre class='code file php'>", "php"],
    ["<div class='highlight highlight-source-shell'><pre>", "shell"],
    ["<pre lang=yaml>", "yaml"],
    ["<pre data-syntaxhighlighter-params='brush: java; gutter: false'>", "java"],
    ["<div class='highlight-cfg notranslate'><div><table><tr><td class=linenos><pre>1</pre><td><div><pre>", "cfg"],
    ["<div class='highlight-box lang-en'><pre lang=en class=code>", ""],
    ["<pre><code class=lang-auto>", ""],
  ])("%s", async (start, language) => {
    expect(await textOf("markdown", `${start}x`)).toBe(`\`\`\`${language}\nx\n\`\`\``);
  });
});

describe("buttons", () => {
  test.each([
    ["<h2><button>Returns</button></h2>", "## Returns"],
    ["<button>Can I pay later?</button>", "Can I pay later?"],
    ["<button aria-expanded=false>Shipping</button><button aria-expanded=false>Show more</button>", "Shipping"],
    ["<details><summary>Why?</summary>So.</details>", "Why?\n\nSo."],
    ["<p>A <button>term</button>, explained", "A term, explained"],
    [
      "<h2>Set up<button>Copy link</button></h2><button aria-haspopup=true aria-expanded=false>English</button>",
      "## Set up",
    ],
  ])("%s", async (html, text) => {
    expect(await textOf("content", `<main><p>Help</p>${html}</main>`)).toBe(`Help\n\n${text}`);
  });
});

test("an article behind a pop-up keeps its formulas, questions and folded answers", async () => {
  const prose = "The wall was mended, after many long months of work, by the harbour's own masons. ".repeat(4).trim();
  const story = `<h1>Wall</h1><p>${prose}<p>${wiki("h^2")}</p><button aria-controls=a>When?</button><p id=a hidden>In May.<p>${prose}`;
  const page = `<div aria-hidden=true><article>${story}</article></div><div id=privacy-notice>${"We value your privacy, truly. ".repeat(30)}</div>`;
  expect(await textOf("article", page)).toBe(`# Wall\n\n${prose}\n\n$h^2$\n\nWhen?\n\nIn May.\n\n${prose}`);
});
