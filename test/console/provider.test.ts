import { expect, test } from "vitest";
import { CLIENT_ID, startProvider } from "../api/provider.ts";
import { barriersOn, openConsole, startServe } from "./support.ts";

async function start(place: string) {
  const provider = await startProvider();
  const config = `[auth.oidc]\nissuer = "${provider.origin}"\naudience = "spinneret"\nclient_id = "${CLIENT_ID}"`;
  const { url } = await startServe({ config });
  const page = await openConsole(url, place, {}, [provider.origin]);
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const leave = () => button("Sign in with your organisation").click();
  async function signIn(user: string) {
    await leave();
    await page.getByLabel("User").fill(user);
    await button("Continue").click();
    await page.getByTitle(`oidc:${user}`).waitFor();
  }
  const stored = () =>
    page.evaluate(() => JSON.stringify([Object.values(sessionStorage), Object.values(localStorage)]));
  return { ...provider, url, page, button, leave, signIn, stored };
}

test("a member signs in on the provider's page, comes back to the same place, and signs out of both", async () => {
  const { url, page, button, leave, signIn, stored, asked, settings } = await start("/keys");
  await button("Sign in with your organisation").waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await leave();
  await button("Deny").click();
  await page.getByText("access_denied").waitFor();

  // An answer to some other sign-in is not redeemed.
  await leave();
  await button("Deny").waitFor();
  await page.goto(`${url}/?code=theirs&state=theirs`);
  await page.getByText("did not begin in this tab").waitFor();
  expect(asked("/token")).toEqual([]);

  await signIn("ann");
  expect(page.url()).toBe(`${url}/#/keys`);
  await button("New key").first().waitFor();
  expect(await page.evaluate(() => JSON.stringify(Object.values(localStorage)))).not.toContain("eyJ");
  expect(await page.context().cookies()).toEqual([]);
  expect(asked("/authorize").at(-1).path).not.toContain("prompt=");

  await Promise.all([page.waitForEvent("load"), button("Sign out").click()]);
  expect(asked("/logout")).toHaveLength(1);
  expect(await stored()).not.toContain("eyJ");
  // Whoever has just been refused can choose another account too.
  settings.claims.tenant = "gone";
  await leave();
  await page.getByLabel("User").fill("eve");
  expect(asked("/authorize").at(-1).path).toContain("prompt=login");
  await button("Continue").click();
  await page.getByText("tenant does not exist").waitFor();
  settings.claims.tenant = "default";
  await signIn("bob");
  expect(asked("/authorize").at(-1).path).toContain("prompt=login");
}, 90_000);

test("a token is renewed unseen, and when the provider refuses the console returns to the sign-in", async () => {
  const { page, button, signIn, settings, asked } = await start("/");
  settings.lifeS = 2;
  await signIn("ann");
  const account = await page.getByTitle("oidc:ann").elementHandle();
  const key = () => page.evaluate(() => sessionStorage.getItem("spinneret-key"));
  const keys = new Set();
  await expect
    .poll(
      async () => {
        await page.getByRole("link", { name: keys.size % 2 ? "Tasks" : "Secrets", exact: true }).click();
        await page.getByRole("link", { name: "Overview", exact: true }).click();
        return keys.add(await key()).size;
      },
      { timeout: 30_000, interval: 300 },
    )
    .toBeGreaterThan(2);
  expect(await account.evaluate((element) => element.isConnected)).toBe(true);

  settings.renews = false;
  await page.getByText("Your session has ended").waitFor({ timeout: 40_000 });
  expect(asked("/authorize").filter(({ method }) => method === "POST")).toHaveLength(1);
  await button("Sign in with your organisation").waitFor();
}, 90_000);
