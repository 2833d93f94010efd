import { expect, test } from "vitest";
import { page, redirect, startSite } from "../support/site.ts";
import { project, titleTask } from "./project.ts";

const SETTINGS = {
  allowed_domains: "*",
  cookie: "login=private",
  headers: { Authorization: "Bearer private", "X-Api-Key": "private", "Accept-Language": "nl" },
};

test.each([
  ["port", "127.0.0.1"],
  ["host", "127.0.0.2"],
])("credentials follow a redirect within the origin, but not to another %s", async (_, host) => {
  const other = await startSite({ "/landing": page("Landing") }, host);
  const home = await startSite({ "/": redirect("/hop"), "/hop": redirect(other.url("/landing"), 307) });
  const folder = project(titleTask(home.url(), SETTINGS));
  await folder.crawl();

  expect(folder.titles()).toEqual(["Landing"]);
  expect(home.hits("/hop")[0].headers).toMatchObject({
    authorization: "Bearer private",
    cookie: "login=private",
    "x-api-key": "private",
  });
  expect(other.hits("/landing")[0].headers["accept-language"]).toBe("nl");
  expect(JSON.stringify(other.log)).not.toContain("private");
});

test("neither a link, a refresh nor a redirect takes a seed's password or the task's secrets elsewhere", async () => {
  const other = await startSite(({ path }) => page(path), "127.0.0.2");
  const home = await startSite({
    "/": page("Home", [other.url("/linked"), "/refresh", "/moved"]),
    "/refresh": `<meta http-equiv="refresh" content="0; url=${other.url("/refreshed")}">`,
    "/moved": redirect(other.url("/redirected")),
  });
  await project(titleTask(home.url().replace("//", "//reader:private@"), SETTINGS)).crawl();

  expect(home.hits("/")[0].headers.authorization).toBe(`Basic ${btoa("reader:private")}`);
  expect(other.paths().sort()).toEqual(["/linked", "/redirected", "/refreshed"]);
  expect(other.log.filter(({ headers }) => headers.authorization ?? headers.cookie ?? headers["x-api-key"])).toEqual(
    [],
  );
});
