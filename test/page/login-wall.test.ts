import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { sharedPath } from "../support/shared.ts";
import { JSON_TYPE, read } from "./read.ts";

const FORM = `<form method="post"><label>User</label><input name="u"><input type="password" name="p"><button>Log in</button></form>`;
const FRAME = `<nav><a href="/">Home</a> <a href="/shoes">Shoes and boots</a></nav><footer>A shop since 1901</footer>`;
const PROSE = `<p>${"Wool keeps its warmth when it is wet. ".repeat(20)}</p>`;
const titled = (title: string, body = "") => `<title>${title}</title><h1>${title}</h1>${body}`;

async function kindOf(body, page = {}, options = {}) {
  return (await read({ fields: { title: "h1" } }, body, { settings: { cookie: "sid=1" }, page, ...options })).kind;
}

test.each([
  titled("Login required"),
  titled("Login required", '<p>Please <a href="/login">log in</a> to view other pages.</p>'),
  `<title>Session expired | Shop</title>${FRAME}<p>Your session has expired. Please sign in again.</p>`,
  titled("Shop", `${FRAME}<p>You must be logged in to view this page.</p>`),
  titled("Shop", FRAME + FORM),
  titled("Sign in to Shop", `<p>Welcome back! Members see their orders here.</p>${FORM}`),
  titled("Permission Denied", `<p>Sorry, you don't have enough rights to continue.</p>${FORM}`),
  titled("Anmeldung erforderlich", "<p>Bitte melden Sie sich an.</p>"),
  titled("商店", "<p>请先登录</p>"),
  titled("Shop", "<h2>Login required</h2><p>This part of the site is kept for our members.</p>"),
  '<p><a href="/">Shop</a> | <a href="/about">About us</a></p><p>Your session has expired. Sign in to pick up where you left off.</p>',
  "Login required",
])("a wall is noticed with 200 and 403: %s", async (body) => {
  expect([await kindOf(body), await kindOf(body, { status: 403 })]).toEqual(["logged_out", "logged_out"]);
});

test.each([
  titled("Blue mug", `<p>4.50</p><aside>${FORM}</aside>`),
  titled("Blue mug", `<p>A mug for tea.</p>${FORM}`),
  titled("Blue mug", `<div class="sidebar">${FORM}</div>`),
  titled("Blue mug", `<div style="display: none"><h2>Login required</h2>${FORM}</div>`),
  titled("Blue mug", "<p>Please log in to see prices.</p>"),
  titled("Blue mug", `<p>A mug for tea.</p><p>You must be logged in to post a comment.</p>${FORM}`),
  titled("Wool", `${PROSE}<p>Please log in to continue.</p>${FORM}`),
  titled("Login required", PROSE),
  titled("Login required", '<p>An error message.</p><a href="/logout">Log out</a>'),
  titled("How to log in", '<p>If you see "Login required", your session has expired. Please log in again.</p>'),
  titled("Password", '<form><input type="password" name="a"><input type="password" name="b"></form>'),
  titled("Blue mug", `<h2>Log in</h2>${FORM}<p>A mug for tea.</p>`),
  titled("Errors", '<ul><li><a href="/e/1">Login required</a><li><a href="/e/2">Not found</a></ul>'),
  titled("Create an account", FORM),
  titled("Email", `${FORM}<form method="post" action="/logout"><button>Bye</button></form>`),
  titled("Logout", "<p>Ends a session.</p>"),
])("a real page is read: %s", async (body) => expect(await kindOf(body)).toBe("read"));

test("a page that was asked for by name is read, unless a redirect led there", async () => {
  const url = "https://shop.example/login";
  expect(await kindOf(titled("Log in", FORM), {}, { url })).toBe("read");
  expect(await kindOf(titled("Log in", FORM), { askedUrl: "https://shop.example/orders" }, { url })).toBe("logged_out");
  const article = { url: "https://shop.example/wiki/Login_required" };
  expect(await kindOf(titled("Login required", "<p>An error message.</p>"), {}, article)).toBe("read");
});

test("a JSON answer is a wall only if it holds no data", async () => {
  const kinds = [
    { error: "login_required", data: null },
    { id: 7, message: "Login required" },
  ].map(async (value) => {
    const options = { settings: { cookie: "sid=1" }, ...JSON_TYPE };
    return (await read({ fields: { id: { json_path: "$.id" } } }, JSON.stringify(value), options)).kind;
  });
  expect(await Promise.all(kinds)).toEqual(["logged_out", "read"]);
});

test("a plain 403 is no wall, and a task with no credentials or with the check off sees none", async () => {
  expect(await kindOf(titled("Forbidden", "<p>This is for staff.</p>"), { status: 403 })).toBe("unsupported");
  for (const settings of [{}, { cookie: "sid=1", detect_login_pages: false }])
    expect(await kindOf(titled("Login required"), {}, { settings })).toBe("read");
});

const pages = sharedPath("data/pages");
test.skipIf(!pages)("no real page is a wall, even with a login form added", { timeout: 60_000 }, async () => {
  const names = readdirSync(pages).filter((file) => file.endsWith(".gz"));
  for (const name of names.filter((_, index) => index % 4 === 0))
    expect(await kindOf(gunzipSync(readFileSync(`${pages}/${name}`)) + FORM), name).toBe("read");
});
