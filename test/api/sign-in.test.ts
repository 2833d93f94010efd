import { decodeJwt } from "jose";
import { expect, test } from "vitest";
import { accessOf } from "../../cmd/config/access.ts";
import { bearer } from "./callers.ts";
import { startMaster } from "./master.ts";
import { CLIENT_ID, startProvider } from "./provider.ts";

const redirect_uri = "http://127.0.0.1/";

async function start(oidc = {}, auth = {}) {
  const provider = await startProvider();
  const settings = { issuer: provider.origin, audience: "spinneret", client_id: CLIENT_ID, ...oidc };
  const { http } = await startMaster({ auth: { oidc: settings, ...auth } });
  const step = async (name, body) => {
    const { status, text } = await http(`POST /api/oidc/${name}`, body);
    return { ...JSON.parse(text), status };
  };
  const begin = () => step("start", { redirect_uri, ask_again: false });
  /** As the console does it, but for `changes` to the last request. */
  async function signIn(changes = {}) {
    const { url, nonce, code_verifier } = await begin();
    const { headers } = await fetch(url, { method: "POST", body: "user=ann", redirect: "manual" });
    const { code, iss } = Object.fromEntries(new URL(headers.get("location")).searchParams);
    return step("finish", { redirect_uri, code, iss, nonce, code_verifier, ...changes });
  }
  return { ...provider, http, step, begin, signIn };
}

test("a sign-in gives a key, and a refresh token gives the next", async () => {
  const { signIn, step, http } = await start();
  const first = await signIn();
  const next = await step("renew", { refresh_token: first.refresh_token });
  for (const { token, expires_in } of [first, next]) {
    expect(JSON.parse((await http("GET /api/whoami", undefined, bearer(token))).text).actor).toBe("oidc:ann");
    expect(expires_in).toBeCloseTo(3600, -2);
  }
  expect(await step("renew", { refresh_token: first.refresh_token })).toMatchObject({ status: 401 });
  expect(decodeJwt(new URL(first.sign_out_url).searchParams.get("id_token_hint")).aud).toBe(CLIENT_ID);
});

test("the ID token is the key where only it is for us, and is then kept out of the sign-out's URL", async () => {
  const { token, sign_out_url } = await (await start({ audience: CLIENT_ID })).signIn();
  expect(decodeJwt(token).aud).toBe(CLIENT_ID);
  expect([...new URL(sign_out_url).searchParams.keys()]).toEqual(["client_id", "post_logout_redirect_uri"]);
});

test("what belongs to another sign-in, client or provider is refused", async () => {
  const { signIn, settings } = await start();
  for (const name of ["nonce", "code_verifier", "code", "iss"])
    expect((await signIn({ [name]: "other" })).status, name).toBe(401);
  for (const id of [{ aud: "other" }, { azp: "other" }, { iss: "other" }, { nonce: undefined }, { exp: 1 }]) {
    settings.id = id;
    expect((await signIn()).status, JSON.stringify(id)).toBe(401);
  }
  Object.assign(settings, { id: {}, claims: { tenant: "default" } });
  expect(await signIn()).toMatchObject({ status: 403, message: expect.stringContaining('"role" claim') });
});

test("the client's secret goes to the token endpoint alone, as the provider wants it", async () => {
  const client = { client_secret: "a+b:c", scopes: ["groups"] };
  const [basic, post] = [await start(client), await start(client)];
  post.settings.discovery = { token_endpoint_auth_methods_supported: ["client_secret_post"] };
  for (const { signIn } of [basic, post]) expect((await signIn()).status).toBe(200);
  expect(basic.asked("/token")[0].headers.authorization).toBe(`Basic ${btoa("console:a%2Bb%3Ac")}`);
  expect(new URLSearchParams(post.asked("/token")[0].body).get("client_secret")).toBe("a+b:c");
  const { searchParams } = new URL((await basic.begin()).url);
  expect([searchParams.get("scope"), searchParams.has("client_secret")]).toEqual(["openid groups", false]);
});

test("a provider that is away or names an unsafe page is unavailable, and is asked again", async () => {
  const { settings, begin, step } = await start();
  settings.down = true;
  expect((await begin()).status).toBe(503);
  Object.assign(settings, { down: false, discovery: { authorization_endpoint: "javascript:void 0" } });
  expect((await begin()).status).toBe(503);
  settings.discovery = {};
  expect((await begin()).status).toBe(200);
  settings.down = true;
  expect((await step("renew", { refresh_token: "any" })).status).toBe(503);
});

test("the steps refuse bad requests, floods, and addresses that are not allowed", async () => {
  const { step, begin } = await start();
  for (const body of ["{", {}, { redirect_uri: "file:///", ask_again: false }])
    expect((await step("start", body)).status).toBe(400);
  const flood = await Promise.all(Array.from({ length: 120 }, begin));
  expect(new Set(flood.map(({ status }) => status))).toEqual(new Set([200, 429]));
  expect((await (await start({}, { allow_ips: "192.0.2.0/24" })).begin()).status).toBe(403);
});

test("without a client_id there is no such sign-in", async () => {
  const { http, begin } = await start({ client_id: undefined });
  expect(JSON.parse((await http("GET /api/oidc")).text)).toEqual({ enabled: false });
  expect((await begin()).status).toBe(404);
  const oidc = { issuer: "https://id.test", audience: "spinneret", client_secret: "secret" };
  expect(() => accessOf({ oidc })).toThrow("client_id");
});
