import { expect, test } from "vitest";
import { parseTask } from "../../spider/task/parse.ts";
import { seedLinks } from "../../spider/task/seeds.ts";
import { scratch } from "../support/scratch.ts";

const A = "https://a.example/caf%C3%A9";
const B = "https://b.example/x,y;z";

async function batchesOf(settings) {
  const batches = [];
  for await (const batch of seedLinks(parseTask({ rules: { list: {}, item: { match: "/item" } }, ...settings }))) {
    batches.push(batch);
  }
  return batches;
}
const urlsOf = async (settings) => (await batchesOf(settings)).flat().map(({ url }) => url);
const urlsIn = (name, content) => urlsOf({ seeds_file: scratch({ [name]: content })(name) });

test.each([
  ["{1..3}", ["1", "2", "3"]],
  ["{08..10}", ["08", "09", "10"]],
  ["{0..50..20}", ["0", "20", "40"]],
  ["{2..1}/{1..2}", ["2/1", "2/2", "1/1", "1/2"]],
  ["{9007199254740993..9007199254740994}", ["9007199254740993", "9007199254740994"]],
  ['?q={"a":1}', ["?q={%22a%22:1}"]],
])("expands %s", async (tail, tails) => {
  expect(await urlsOf({ seeds: `https://a.example/${tail}` })).toEqual(
    tails.map((each) => `https://a.example/${each}`),
  );
});

test("gives batches of at most 1000", async () => {
  const batches = await batchesOf({ seeds: "https://a.example/{1..2001}" });
  expect(batches.map(({ length }) => length)).toEqual([1000, 1000, 1]);
});

test("routes seeds, keeps their credentials, and asks for sitemaps", async () => {
  const seeds = [
    "https://me:pw@a.example/item?utm=1#top",
    { url: "https://a.example/item", rule: "list", json: {}, carry: { c: 1 } },
  ];
  const [links] = await batchesOf({ seeds, drop_params: "utm", sitemaps: "https://a.example/robots.txt" });
  expect(links).toMatchObject([
    { url: "https://me:pw@a.example/item", rule: "item", ruleNamed: false },
    { rule: "list", ruleNamed: true, method: "POST", body: "{}", carry: { c: 1 } },
    { kind: "sitemap", url: "https://a.example/robots.txt" },
  ]);
});

test("no seeds at all is an error", async () => {
  await expect(urlsOf({})).rejects.toThrow("the task has no seeds");
  await expect(urlsOf({ seeds_file: scratch()("none.txt") })).rejects.toThrow("none.txt: cannot be read");
});

test.each([
  ["list.txt", `# mine\n\n  ${A} \r\n${B}`],
  ["titled.txt", `My pages\n${A}\n${B}\n`],
  ["utf16.txt", Buffer.from(`\uFEFFName\tURL\r\na\thttps://a.example/café\r\nb\t${B}\r\n`, "utf16le")],
  ["bare.csv", `${A}\n"${B}"\n`],
  ["column.csv", `url\n${A}\n${B}\n`],
  ["excel.csv", `\uFEFFsep=;\r\nName; URL ;Price\r\n"a\r\nb";${A};1,5\r\n;;\r\n#2;"${B}";2\r\n`],
  ["titles.csv", `Export,,\nSource,https://c.example/,\n,,\nid,Url,image\n1,${A},https://c.example/1\n2,"${B}",\n`],
  ["other-name.csv", `名前,ページ\na,${A}\nb,"${B}"\n`],
  ["link.csv", `image,Link\nhttps://c.example/,${A}\nhttps://c.example/,"${B}"\n`],
  ["no-header.csv", `a,${A}\nb,"${B}"\n`],
  ["joined.csv", `url,n\n${A},1\nurl,n\n"${B}",2\n`],
  ["latin1-names.csv", Buffer.from(`name,url\né,${A}\nè,"${B}"\n`, "latin1")],
])("reads %s", async (name, content) => {
  expect(await urlsIn(name, content)).toEqual([A, B]);
});

test("streams a file of many chunks", async () => {
  const rows = Array.from({ length: 20_000 }, (_, index) => `éé,https://a.example/é${index}\n`);
  const urls = await urlsIn("many.csv", `name,url\n${rows.join("")}`);
  expect([urls.length, urls.at(-1)]).toEqual([20_000, "https://a.example/%C3%A919999"]);
});

test.each([
  ["bad.txt", `${A}\r\n\r\nb.example\r\n`, 'line 3: "b.example" is not a valid URL'],
  ["first.txt", `b.example/x\n${A}\n`, 'line 1: "b.example/x" is not a valid URL'],
  ["note.txt", `${A} a note\n`, "line 1: text follows the URL"],
  ["latin1.txt", Buffer.from("https://a.example/é", "latin1"), "line 1: this is not UTF-8"],
  ["endless.txt", `${A}\n${"x".repeat(2_000_000)}`, "line 2: the row is longer than 1 MB"],
  ["first.csv", `name,link\na,none\nb,${A}\n`, 'line 2: "none" is not a valid URL'],
  ["gap.csv", `name,url\r\n"a\r\nb",${A}\r\nc,\r\n`, "line 4: the row has no URL in column 2"],
  ["two.csv", `from,to\n${A},${A}\n`, "line 1: several columns hold URLs (from, to)"],
  ["comma.csv", `name,url\na,${B}\n`, "line 2: the row has more cells than line 1"],
  ["unsure.csv", "https://a.example/x,y\n", 'line 1: "," may be part of the URL'],
  ["quote.csv", `name,url\na,${A}\n"b,${A}\n`, "line 3: a quote is never closed"],
  ["header.csv", "name,url\n", "holds no URLs"],
  ["empty.txt", "", "holds no URLs"],
])("refuses %s", async (name, content, message) => {
  await expect(urlsIn(name, content)).rejects.toThrow(`${name}: ${message}`);
});

test.each([{ body: "x".repeat(900_000) }, { carry: { note: "x".repeat(900_000) } }])(
  "large seeds come in small batches: %#",
  async (large) => {
    const batches = await batchesOf({ seeds: [{ url: "https://a.example/{1..7}", ...large }] });
    expect(batches.map(({ length }) => length)).toEqual([5, 2]);
  },
);

test.each([
  ["request_body", "x".repeat(100_000)],
  ["parser", `// ${"x".repeat(100_000)}`],
  ["link_selectors", Array(10_000).fill("a")],
])("a large %s is not copied to many seeds or rules", (key, value) => {
  const rules = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`r${index}`, {}]));
  expect(() => parseTask({ seeds: Array(50).fill(A), rules, [key]: value })).toThrow(`${key}: is copied to each`);
});
