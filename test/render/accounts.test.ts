import { expect, test } from "vitest";
import { mapCredentials } from "../../engine/secrets/written.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { project, titleTask } from "../crawl/project.ts";
import { page, redirect, startSite } from "../support/site.ts";
import { numbered } from "./sites.ts";

const FORM = `<form method="post" action="/session"><input name="user"><input name="password" type="password"><button>Go</button></form>`;
const USERS = ["wrong", "ada", "bob"];

/** Blocks ada at her third page. Like many sites, it shows its form to nobody who seems logged in. */
async function club() {
  const read: string[] = [];
  const site = await startSite(({ path, headers, body }) => {
    const user = /sid=(\w+)/.exec(headers.cookie ?? "")?.[1];
    const leaveIfKnown = "<script>if (localStorage.known) document.forms[0].remove(); localStorage.known = 1</script>";
    if (path === "/login") return user ? page("Logged in already") : FORM + leaveIfKnown;
    if (path === "/session") {
      const name = /^user=(ada|bob)&password=\1-pw$/.exec(body)?.[1];
      return name ? { status: 303, headers: { location: "/welcome", "set-cookie": `sid=${name}` } } : FORM;
    }
    if (path === "/welcome") return page("Welcome");
    if (!path.startsWith("/m/")) return undefined;
    if (!user) return redirect("/login");
    if (user === "ada" && read.length >= 2) return `${page("Halt")}<div id="wall"></div>`;
    read.push(user);
    return {
      headers: { "set-cookie": `sid=${user}; Path=/`, "content-type": "text/html" },
      body: page(`Member ${path.slice(3)}`),
    };
  });
  return { site, read };
}

test.each([
  ["a form", { accounts: USERS.map((user) => ({ user, password: `${user}-pw` })) }],
  [
    "actions",
    {
      actions: [{ input: ["[name=user]", ""] }, { input: ["[name=password]", ""] }, { click: "button" }],
      accounts: USERS.map((user) => ({ "[name=user]": user, "[name=password]": `${user}-pw` })),
    },
  ],
])("by %s, a refused account is passed over and a blocked one makes way for the next", async (_, login) => {
  const { site, read } = await club();
  const settings = { login: { url: site.url("/login"), ...login }, blocked_when: "#wall", retry: { max_attempts: 1 } };
  const folder = project(titleTask(site.url("/m/") + "{0..5}", settings));
  expect(await folder.crawl()).toMatchObject({ pages_failed: 0 });
  expect(folder.titles()).toEqual(numbered("Member", 6));
  expect(read.join()).toBe("ada,ada,bob,bob,bob,bob");
  expect(site.hits("/session")).toHaveLength(3);
});

const parse = (login: object) =>
  parseTask(titleTask("http://site.test/", { login: { url: "http://site.test/in", ...login } }));

test("an account's values are credentials, and may be secrets", () => {
  const { definition } = parse({ accounts: [{ pw: "hush" }, { pw: "${secret:second}" }] });
  expect(mapCredentials(definition, () => "***").login.accounts).toEqual([{ pw: "***" }, { pw: "${secret:second}" }]);
});

test.each([
  [{ form: { a: "b" }, account_rest: "1m" }, "login.account_rest: has no effect without accounts"],
  [{ accounts: [{}] }, "must not be empty"],
  [{ accounts: [{ user: { name: "ada" } }] }, "must be a text"],
  [{ actions: { input: ["#user", ""] }, accounts: [{ user: "ada" }] }, "is the selector of no input action"],
])("%j is refused", (login, message) => {
  expect(() => parse(login)).toThrow(message);
});
