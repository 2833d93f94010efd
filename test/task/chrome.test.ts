import { expect, test } from "vitest";
import { chromeNeed, createFetcherChoice } from "../../spider/fetcher-choice.ts";
import { PLAIN_GET, serviceLink } from "../../spider/request.ts";
import { createRouter } from "../../spider/router.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { hashRouteOf } from "../../spider/url.ts";

const url = "https://a.example/";
const taskOf = (settings) => parseTask({ seeds: url, rules: { page: {} }, ...settings });
const acting = (actions) => ({ chrome: { actions } });

test("a rule's chrome keys lie over the task's", () => {
  const { rules } = taskOf({
    chrome: { wait_for: "main", screenshot: true, block_resources: "image" },
    rules: { a: {}, b: { chrome: { wait_for: "h1", screenshot: false, wait_timeout: "2s" } } },
  });
  expect(rules.map(({ chrome }) => chrome)).toMatchObject([
    { waitFor: "main", waitTimeoutMs: 10_000, screenshot: { format: "png" }, blockResources: ["image"] },
    { waitFor: "h1", waitTimeoutMs: 2000, screenshot: null, blockResources: ["image"] },
  ]);
});

test.each([
  [{ fields: { a: "h1" } }, null],
  [{ fields: { a: "$.a" } }, []],
  [{ each: "script", fields: { a: "$.a" } }, null],
  [{ each: "$.a", chrome: { capture: false } }, null],
  [{ chrome: { capture: "/api/" } }, ["/api/"]],
])("%j captures %j", (page, capture) => {
  expect(taskOf({ rules: { page } }).rules[0].chrome.capture).toEqual(capture);
});

test.each([
  [
    { click: ".more", repeat: true },
    { kind: "click", selector: ".more", times: Infinity },
  ],
  [{ press: "Control+a" }, { kind: "press", key: "Control+a", times: 1 }],
  [{ input: ["#q", ""] }, { kind: "input", selector: "#q", value: "", times: 1 }],
  [
    { press: "page_down", repeat: 3 },
    { kind: "press", key: "PageDown", times: 3 },
  ],
  [
    { scroll: true, repeat: false },
    { kind: "scroll", selector: null, times: 1 },
  ],
  [{ wait: "1.5s" }, { kind: "pause", ms: 1500, times: 1 }],
  [
    { click: "#ok", optional: true },
    { kind: "click", selector: "#ok", times: 1, optional: true },
  ],
  [{ wait: "s" }, { kind: "wait", selector: "s", times: 1 }],
])("the action %j", (action, built) => {
  expect(taskOf(acting(action)).rules[0].chrome.actions).toEqual([built]);
});

test("a login is a form to fill in, a call, or actions", () => {
  const loginOf = (login) =>
    taskOf({ chrome: { wait_for: ".card", stealth_mode: true }, login: { url, ...login } }).login;
  expect(loginOf({ form: { u: "a" } })).toMatchObject({ payload: PLAIN_GET, form: { u: "a" }, chrome: null });
  expect(loginOf({ form: { u: "a" }, method: "post" })).toMatchObject({
    payload: { method: "POST", body: "u=a" },
    form: null,
  });
  expect(loginOf({ json: { u: "a" } }).payload).toMatchObject({ method: "POST", body: '{"u":"a"}' });
  expect(loginOf({ actions: { click: "b" } }).chrome).toMatchObject({
    waitFor: null,
    stealth: true,
    actions: [{ kind: "click" }],
  });
});

test("proxies rotate, unless there are none to use", () => {
  const list = ["socks5://p.example:1080"];
  expect(taskOf({ proxy: list }).fetching.proxy).toEqual({ strategy: "rotate", list, providerUrl: null });
  for (const proxy of [[], {}, { enabled: false, list }]) expect(taskOf({ proxy }).fetching.proxy).toBeNull();
});

test.each([
  [acting({ repeat: true }), "chrome.actions[0]: needs one of click"],
  [acting({ click: "a", press: "Enter" }), "click and press cannot be used together"],
  [acting({ press: "Entre" }), 'chrome.actions[0].press: "Entre" is not a key'],
  [acting({ wait: 500 }), 'wait: "500" is not a duration'],
  [acting({ scroll: false }), "scroll: must be true"],
  [acting({ click: "a:contains(More)" }), "does not know :contains"],
  [{ rules: { page: { chrome: { wait_for: "a >" } } } }, "rules.page.chrome.wait_for: "],
  [{ login: { url } }, "login: needs one of form"],
  [{ login: { form: {} } }, "login.url: is missing"],
  [{ login: { url, form: {}, actions: { click: "a" } } }, "form and actions cannot"],
  [{ blocked_when: {} }, "blocked_when[0]: needs one of"],
  [{ blocked_when: { header: "a b" } }, "blocked_when[0].header: "],
  [{ proxy: "http://p.example:port" }, "proxy: must be an http://"],
  [{ seeds: { url, method: "A".repeat(33) } }, "method: must have at most 32 characters"],
])("refuses %j", (settings, message) => {
  expect(() => taskOf(settings)).toThrow(message);
});

test("a seed's fetcher wins over a pattern's, a rule's and the task's", () => {
  const task = taskOf({
    fetcher: "auto",
    url_fetchers: { pattern: "/app", fetcher: "browser" },
    rules: { page: {}, plain: { match: "/plain", fetcher: "http" } },
  });
  const [choose, route] = [createFetcherChoice(task), createRouter(task)];
  const choice = (path, way) => choose(route(new URL(path, url), way));
  expect(choice("/plain/app", { fetcher: "http" })).toEqual({ fetcher: "http", by: "seed" });
  expect(choice("/plain/app")).toEqual({ fetcher: "chrome", by: "url_fetchers" });
  expect(choice("/plain")).toEqual({ fetcher: "http", by: "rule" });
  expect(choice("/")).toEqual({ fetcher: "auto", by: "task" });
  expect(choose(serviceLink("file", `${url}app`)).fetcher).toBe("http");
});

test.each([
  [{}, "never"],
  [{ fetcher: "chrome", rules: { page: { fetcher: "http" } } }, "never"],
  [{ fetcher: "auto" }, "maybe"],
  [{ fetcher: "auto", seeds: { url, fetcher: "chrome" } }, "always"],
  [{ login: { url, actions: { click: "a" } } }, "always"],
])("%j needs Chrome: %s", (settings, need) => {
  expect(chromeNeed(taskOf(settings))).toBe(need);
});

test("a hash route is a page of its own only to a browser", () => {
  const fragments = ["#/a", "#!a", "#/", "#!", "#!/", "#top", ""];
  expect(fragments.map((fragment) => hashRouteOf(url + fragment))).toEqual(["#/a", "#!a", "", "", "", "", ""]);
  const rules = { page: {}, item: { match: "#/a" } };
  const linkOf = (fetcher) => createRouter(taskOf({ fetcher, rules }))(new URL(`${url}#/a`));
  expect(linkOf("auto")).toMatchObject({ url: `${url}#/a`, rule: "item" });
  expect(linkOf("http")).toMatchObject({ url, rule: "page" });
});
