import { expect, test } from "vitest";
import { MAX_MESSAGE_BYTES, messageReader } from "../../engine/intake/message.ts";
import { Tokens } from "../../engine/secrets/tokens.ts";
import { offlineTask } from "../../spider/task/offline.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { seedLinks } from "../../spider/task/seeds.ts";

const REDIS = { type: "redis", url: "redis://broker.test", list: "urls" };
const taskOf = (settings = {}) => parseTask({ intake: REDIS, rules: { list: {}, item: {} }, ...settings });
const read = (body, settings = {}, rule = null) => messageReader(taskOf(settings), rule)([{ body: Buffer.from(body) }]);

test.each([
  "http://a.test/x",
  "\ufeff  http://a.test/x\r\n",
  '"http://a.test/x"',
  '\ufeff\r\n{ "url": "http://a.test/x", "rule": null }\r\n',
])("%j is a URL", (body) => {
  expect(read(body).links).toMatchObject([{ url: "http://a.test/x", method: "GET", rule: "list" }]);
});

test("a seed has its rule, body and carried values, and the intake's rule is for the rest", () => {
  const seed = { url: "http://a.test/", rule: "list", json: { q: 1 }, carry: { order: 7 } };
  expect(read(JSON.stringify(seed), {}, "item").links).toMatchObject([
    { rule: "list", method: "POST", body: '{"q":1}', carry: { order: 7 } },
  ]);
  expect(read("http://a.test/", {}, "item").links[0].rule).toBe("item");
});

test.each([
  ["", "bad_request", "not a valid URL"],
  ["file:///etc/hosts", "bad_request", "not a valid URL"],
  ["http://a.test/\nhttp://b.test/", "bad_request", "more than a URL"],
  ['{"url": ', "bad_json", "not valid"],
  ['["http://a.test/"]', "bad_request", "not a list"],
  ["{}", "bad_request", "url: is missing"],
  ['{"url": "http://a.test/", "rule": "itme"}', "bad_request", "item"],
  ['{"url": "http://a.test/", "headers": {}}', "bad_request", "unknown key"],
  ['{"url": "http://a.test/", "fetcher": "chrome"}', "bad_request", "does not use Chrome"],
  ['{"url": "http://a.test/", "carry": {"_url": 1}}', "bad_request", "reserved"],
  [`{"url": "http://a.test/", "json": ${"[".repeat(9000)}${"]".repeat(9000)}}`, "bad_request", "nested"],
  [Buffer.from([0xff, 0xfe, 0]), "not_text", "UTF-8"],
  ["x".repeat(MAX_MESSAGE_BYTES + 1), "too_large", "at most"],
])("unreadable message %#", (body, reason, detail) => {
  const { links, unreadable } = read(body);
  expect(links).toEqual([]);
  expect(unreadable).toMatchObject([{ reason, detail: expect.stringContaining(detail), sizeBytes: body.length }]);
  expect(unreadable[0].excerpt).toMatch(/^\P{Cc}{0,201}$/u);
});

test("an excerpt has no password", () => {
  expect(JSON.stringify(read('{"url": "http://me:hunter2@a.test/').unreadable)).not.toContain("hunter2");
});

test("ranges, variables and references to secrets stay text", () => {
  expect(read("http://a.test/?p={1..3}&h=${HOME}").links).toMatchObject([{ url: "http://a.test/?p={1..3}&h=${HOME}" }]);
  const key = "${secret:KEY}";
  const seeds = [
    { url: `http://${key}@a.test/${key}?k=${key}`, json: { key }, carry: { deep: [key] } },
    { url: "http://a.test/", form: { key } },
    { url: "http://a.test/", body: key },
  ];
  const links = seeds.map((seed) => read(JSON.stringify(seed), { headers: { "X-Key": key } }).links[0]);
  const { fromStored } = new Tokens(new Map([["KEY", "token"]]));
  const stored = JSON.stringify(links);
  expect(fromStored(stored)).toBe(stored);
  expect([JSON.parse(links[0].body).key, new URL(links[0].url).searchParams.get("k")]).toEqual([key, key]);
});

test.each([
  [{ intake: { ...REDIS, rule: "itme" } }, "intake.rule: "],
  [{ intake: { ...REDIS, type: "sqs" } }, "intake.type: "],
  [{ intake: [{ type: "rabbitmq", url: "amqp://broker.test", qeue: "urls" }] }, 'nearest known key is "queue"'],
  [{ intake: Array.from({ length: 9 }, () => REDIS) }, "at most 8"],
  [{ standing: false }, "standing: cannot be false"],
])("a wrong intake is refused by its key: %#", (settings, message) => {
  expect(() => taskOf(settings)).toThrow(message);
});

test("a task with an intake needs no seeds, and nor does its re-extraction", async () => {
  for (const task of [taskOf(), offlineTask(taskOf())])
    expect((await seedLinks(task)[Symbol.asyncIterator]().next()).done).toBe(true);
});

test("intakes have names of their own, and templates may use what messages carry", () => {
  const rules = { page: { follow: { selector: "a", url: "/{shop}/{value}" } } };
  const { intakes } = taskOf({ intake: [REDIS, REDIS], rules });
  expect(intakes.map(({ name }) => name)).toEqual(["redis list urls", "redis list urls (2)"]);
});
