// A real `spinneret serve`, and its console in real Chromium.
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { freePort } from "../../scripts/servers/index.mjs";
import { callHttp } from "../api/http.ts";
import { startCli, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const ALLOW_LOOPBACK = '[egress]\nallow = ["127.0.0.0/8"]\n';
let launched;
afterAll(async () => (await launched)?.close());

/** An empty installation. `key` is what `call` signs with. */
export async function startServe({ config = ALLOW_LOOPBACK, key = "" } = {}) {
  const path = scratch({ "config.toml": config });
  const url = `http://127.0.0.1:${await freePort()}`;
  const args = ["--data", path("data"), "--config", path("config.toml"), "--http", url.slice(7)];
  let process;
  async function start() {
    process = startCli(["serve", ...args, "--grpc", "127.0.0.1:0"]);
    await until(async () => (await fetch(`${url}/readyz`).catch(() => null))?.ok, { everyMs: 50 });
  }
  await start();
  const call = (route, body?) => callHttp(url, route, body, key ? { authorization: `Bearer ${key}` } : {});
  return { url, path, call, start, kill: () => process.kill() };
}

/** The test fails if the page throws, breaks its content security policy, or asks anyone else for anything. */
export async function openConsole(url: string, place = "/", options = {}, otherOrigins = []) {
  launched ??= chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-quic"] });
  const settings = { viewport: { width: 1360, height: 820 }, locale: "en-GB", reducedMotion: "reduce", ...options };
  const context = await (await launched).newContext(settings);
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "beforeunload") faults.push(`a script opened a dialog: ${dialog.message()}`);
    void dialog.accept();
  });
  page.on(
    "request",
    (request) =>
      [url, ...otherOrigins].includes(new URL(request.url()).origin) || faults.push(`asked for ${request.url()}`),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${url}/#${place}`);
  return page;
}

/** What keeps people with a keyboard, a screen reader or weak eyes from using the page as it now is. */
export async function barriersOn(page) {
  await page.evaluate(axe.source);
  const rules = { runOnly: ["wcag2a", "wcag2aa"], iframes: false, preload: false };
  const { violations } = await page.evaluate((options) => globalThis.axe.run(options), rules);
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
}
