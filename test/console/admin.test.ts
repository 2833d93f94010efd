import { expect, test } from "vitest";
import { barriersOn, openConsole, startServe } from "./support.ts";

const button = (page, name) => page.getByRole("button", { name, exact: true });
const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();

test("the first key is made, quotas and secrets are set, and a viewer sees less until its key is revoked", async () => {
  const { url, call } = await startServe({ config: `[auth]\nsecret_key = "${"ab".repeat(32)}"\n` });
  const { headers } = await call("GET /");
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self'; /);
  expect(headers["content-security-policy"]).not.toContain("unsafe");
  expect((await call("GET /")).headers["content-security-policy"]).not.toBe(headers["content-security-policy"]);
  expect((await call("GET /assets/..%2F..%2Fcmd%2Fmain.js")).status).toBe(404);

  const page = await openConsole(url, "/keys");
  // As if left by an earlier installation at this address.
  await page.evaluate(() => localStorage.setItem("spinneret-key", "spk_0123456789ab_gone"));
  await page.reload();
  const makeKey = async (note) => {
    await button(page, "New key").click();
    await page.getByLabel("What it is for").fill(note);
    await page.keyboard.press("Enter");
    const shown = page.getByRole("dialog").locator("pre");
    await shown.waitFor();
    await page.mouse.click(5, 5);
    const token = await shown.innerText();
    await page.keyboard.press("Escape");
    await page.getByRole("cell", { name: note, exact: true }).waitFor();
    return token;
  };
  await makeKey("<b>mine</b>");
  await page.getByText("Yours").waitFor();
  expect((await call("GET /api/tasks")).status).toBe(401);
  const viewerKey = await makeKey("for reading");

  await go(page, "Secrets");
  await button(page, "New secret").click();
  await page.getByLabel("Name").fill("1 wrong");
  await page.getByLabel("Value").fill("open sesame");
  await page.keyboard.press("Enter");
  expect(await page.getByRole("dialog").getByRole("alert").innerText()).toContain("name");
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel("Name").fill("PASSWORD");
  await page.keyboard.press("Enter");
  await page.getByRole("cell", { name: "${secret:PASSWORD}" }).waitFor();

  await go(page, "Quotas");
  await button(page, "Edit default").click();
  await page.getByLabel("Runs at a time").fill("0");
  await page.getByLabel("Labels of its workers").fill("zone = eu; pool=big");
  await page.keyboard.press("Enter");
  await page.getByRole("cell", { name: "zone=eu, pool=big" }).waitFor();
  expect(await page.getByRole("row", { name: "max_runs" }).getByRole("cell").last().innerText()).toBe("0");
  await go(page, "Audit log");
  await page.getByRole("row", { name: /<b>mine<\/b> key:\w+ SetQuota/ }).waitFor();
  expect(await barriersOn(page)).toEqual([]);

  const viewer = await openConsole(url, "/secrets", { locale: "zh-CN", colorScheme: "dark" });
  await viewer.getByLabel("API 密钥").fill("wrong");
  await viewer.keyboard.press("Enter");
  await viewer.getByRole("alert").waitFor();
  expect(await barriersOn(viewer)).toEqual([]);
  await viewer.getByLabel("API 密钥").fill(` ${viewerKey} `);
  await viewer.keyboard.press("Enter");
  await viewer.getByRole("cell", { name: "PASSWORD", exact: true }).waitFor();
  await button(viewer, "English").click();
  expect(await viewer.getByRole("navigation").getByRole("link").allInnerTexts()).toEqual([
    ..."Overview Tasks Scripts Templates Secrets Quotas".split(" "),
  ]);
  expect(await button(viewer, "New secret").count()).toBe(0);

  await go(page, "Keys");
  await page.getByRole("row", { name: "for reading" }).getByRole("button", { name: "Revoke" }).click();
  await page.getByText("No other key or schedule ends with it.").waitFor();
  await button(page, "Revoke").click();
  await page.getByText("Revoked").waitFor();
  await viewer.getByRole("heading", { name: "Sign in" }).waitFor();

  const kept = () => page.evaluate(() => JSON.stringify(sessionStorage));
  await page.goto(`${url}/#/write`);
  await page.locator(".cm-content").fill('cookie = "unsaved"');
  await expect.poll(kept).toContain("unsaved");
  await button(page, "Sign out").click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  expect(await kept()).toBe("{}");
});
