import { describe, expect, test } from "vitest";
import { json, startSite } from "../support/site.ts";
import { scripted, sharedSession, shown } from "./support.ts";

const { get, attempt } = sharedSession();
const actions = [{ kind: "click" as const, selector: "#more", times: Number.POSITIVE_INFINITY }];

/** Three rows behind a button that stays, and a beacon that always fails. The second row fails `failures` times. */
function startList(failures: number) {
  const script = `let n = 0; more.onclick = async () => {
    fetch("/beacon", { method: "POST" });
    const response = await fetch("/rows?n=" + n);
    if (response.ok) for (const row of await response.json()) { show(row); n++; }
  }`;
  return startSite(({ path }) => {
    if (path === "/") return scripted(script, '<button id="more">More</button>');
    if (path === "/beacon" || (path === "/rows?n=1" && failures-- > 0)) return { status: 503, body: "Busy" };
    return json(path === "/rows?n=3" ? [] : [`row ${path.at(-1)}`]);
  });
}

describe("a repeated action", () => {
  test("fails for good when it leads to another document", async () => {
    const site = await startSite({ "/": '<a id="more" href="/2">Next</a>' });
    expect(await attempt(site.url(), { actions })).toMatchObject({
      reason: "action_failed",
      transient: false,
      detail: expect.stringMatching(/another document.*`follow`/),
    });
    expect(site.paths()).toEqual(["/"]);
  });

  test("is done again after a failed request, and ignores a beacon that always fails", async () => {
    const site = await startList(1);
    expect(shown(await get(site.url(), { actions }))).toEqual(["row 0", "row 1", "row 2"]);
    expect(site.hits("/rows?n=3")).toHaveLength(1);
  });

  test("scrolls on after a lost connection", async () => {
    const script = `let n = 0, busy = false; onscroll = async () => {
      if (busy || innerHeight + scrollY < document.documentElement.scrollHeight - 5) return;
      busy = true;
      try { for (const row of await (await fetch("/rows?n=" + n)).json()) { show(row); n++; } } catch {}
      busy = false;
    }`;
    let failures = 1;
    const site = await startSite(({ path }, response) => {
      if (path === "/") return scripted(script, "<style>body { padding-top: 900px } output { display: block }</style>");
      if (path !== "/rows?n=1" || failures-- <= 0) return json(path === "/rows?n=2" ? [] : [`row ${path.at(-1)}`]);
      response.writeHead(200, { "content-length": "99" }).write("[", () => response.destroy());
      return undefined;
    });
    const scroll = { kind: "scroll" as const, selector: null, times: Number.POSITIVE_INFINITY };
    expect(shown(await get(site.url(), { actions: [scroll] }))).toEqual(["row 0", "row 1"]);
  });

  test("fails the page when the request keeps failing", async () => {
    const site = await startList(Number.POSITIVE_INFINITY);
    expect(await attempt(site.url(), { actions })).toMatchObject({
      transient: true,
      detail: expect.stringContaining(`GET ${site.url("/rows?n=1")} answered 503`),
    });
    expect(site.hits("/rows?n=1")).toHaveLength(4);
  });
});

test("an error page is waited for only when it may clear itself", async () => {
  const body = scripted("setTimeout(() => location.assign('/in'), 2100)", "One moment");
  const site = await startSite({
    "/": { status: 403, body },
    "/gone": { status: 404, body },
    "/full": { status: 503, body: body + "<p>We are closed for today.</p>".repeat(50) },
  });
  const pages = await Promise.all(["/", "/gone", "/full"].map((path) => get(site.url(path))));
  expect(pages.map(({ navigation }) => navigation?.url)).toEqual([site.url("/in"), undefined, undefined]);
});
