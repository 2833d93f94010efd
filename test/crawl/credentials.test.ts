import { expect, test } from "vitest";
import { page, redirect, startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

const FORM = '<form method="post" action="/login"><input name="user"><input type="password" name="password"></form>';
const WALL = page("Login required");
const paths = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

test.each(["http", "chrome"])("by %s, no link or redirect that acts is followed, and why says so", async (fetcher) => {
  const site = await startSite({
    "/": page("Home", ["/orders/7/cancel", "/go", "/on", "/wiki/Logout", "/logout", "/orders/7/edit"]),
    "/go": redirect("/?add-to-cart=7"),
    "/on": '<meta http-equiv="refresh" content="0; url=/x?_wpnonce=1a">',
    "/wiki/Logout": page("Logout"),
    "/orders/7/edit": page("Order"),
  });
  const folder = project(titleTask(site.url(), { fetcher, cookie: "sid=1", allow_actions: "/edit$" }));
  await folder.crawl();
  expect(site.paths().sort()).toEqual(["/", "/go", "/on", "/orders/7/edit", "/wiki/Logout"]);
  expect(folder.titles()).toEqual(["Home", "Logout", "Order"]);
  const { stdout } = await folder.command("why", "site", site.url("/orders/7/cancel"));
  expect(stdout).toMatch(/skipped \(action\).*allow_actions/);
});

test("a session that ends in a wall is renewed, and pages that stay forbidden cost no others", async () => {
  const walls = [WALL, { status: 403, body: WALL }, page("Shop") + FORM];
  let [logins, left] = [0, 0];
  const site = await startSite(({ method, path }) => {
    if (path === "/robots.txt") return undefined;
    if (path === "/login" && method === "GET") return FORM;
    if (path === "/login") {
      [logins, left] = [logins + 1, 4];
      return page("Welcome");
    }
    if (path.startsWith("/staff") || left-- <= 0) return walls[logins % walls.length];
    return page(path, path === "/" ? [...paths("/staff/", 4), ...paths("/m/", 16)] : []);
  });
  const login = { url: site.url("/login"), form: { user: "ada", password: "pw" } };
  const folder = project(titleTask(site.url(), { login, host_concurrency: 1, checks: false }));
  expect(await folder.crawl()).toMatchObject({ failed: { login_failed: 4 } });
  expect(folder.titles()).toEqual(["/", ...paths("/m/", 16)].sort());
});

test("with only a cookie, each kind of wall is a dead letter and no item", async () => {
  const site = await startSite({
    "/robots.txt": { headers: { "content-type": "text/plain" }, body: "User-agent: *\nDisallow: /signin" },
    "/": page("Home", ["/a", "/b", "/c", "/d", "/e", "/f"]),
    "/a": WALL,
    "/b": { status: 403, body: WALL },
    "/c": redirect("/login"),
    "/d": redirect("/signin"),
    "/e": redirect("http://127.0.0.1:1/login"),
    "/f": `${page("Mug")}<p>For tea.</p>${FORM}`,
    "/login": page("Shop") + FORM,
  });
  const folder = project(titleTask(site.url(), { cookie: "sid=1", checks: false }));
  expect(await folder.crawl()).toMatchObject({ failed: { login_failed: 5 } });
  expect(folder.titles()).toEqual(["Home", "Mug"]);
});
