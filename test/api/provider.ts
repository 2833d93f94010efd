// An OIDC provider on loopback, with a sign-in page. It holds its client to PKCE, and takes a code or refresh token once.
import { createHash, randomUUID } from "node:crypto";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { startSite } from "../support/site.ts";

export const CLIENT_ID = "console";
const json = (body: object, status = 200) => ({ status, body: JSON.stringify(body) });
const redirect = (location: string) => ({ status: 302, headers: { location } });
const FORM = `<!doctype html><link rel="icon" href="data:,"><form method="post"><input name="user" aria-label="User">
  <button>Continue</button><button name="deny" value="yes">Deny</button></form>`;

export async function startProvider() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const jwk = await exportJWK(publicKey);
  /** What a test may change: `claims` are in both tokens, `id` and `access` in one. */
  const settings = {
    lifeS: 3600,
    renews: true,
    down: false,
    discovery: {},
    claims: { tenant: "default", role: "admin" },
    id: {},
    access: {},
  };
  const grants = new Map();
  const grant = (value) => {
    const name = randomUUID();
    grants.set(name, value);
    return name;
  };
  const sign = (claims) =>
    new SignJWT({ iss: site.origin, exp: Date.now() / 1000 + settings.lifeS, ...settings.claims, ...claims })
      .setProtectedHeader({ alg: "ES256" })
      .sign(privateKey);

  async function tokens(form: Record<string, string>) {
    const name = form.code ?? form.refresh_token;
    const given = grants.get(name);
    grants.delete(name);
    const challenge = createHash("sha256")
      .update(form.code_verifier ?? "")
      .digest("base64url");
    const fits =
      form.grant_type === "authorization_code"
        ? given?.code_challenge_method === "S256" &&
          given.code_challenge === challenge &&
          given.redirect_uri === form.redirect_uri
        : form.grant_type === "refresh_token" && given && settings.renews;
    if (!fits || form.client_id !== CLIENT_ID) return json({ error: "invalid_grant" }, 400);
    const { user: sub, nonce } = given;
    return json({
      access_token: await sign({ sub, aud: "spinneret", ...settings.access }),
      id_token: await sign({ sub, aud: CLIENT_ID, nonce, ...settings.id }),
      refresh_token: grant({ user: sub }),
    });
  }

  const site = await startSite(({ method, path, body }) => {
    if (settings.down) return { status: 502 };
    const { pathname, searchParams } = new URL(path, site.origin);
    const [query, form] = [searchParams, new URLSearchParams(body)].map((fields) => Object.fromEntries(fields));
    if (pathname === "/keys") return json({ keys: [jwk] });
    if (pathname === "/token") return tokens(form);
    if (pathname === "/logout") return redirect(query.post_logout_redirect_uri);
    if (pathname === "/authorize") {
      if (method === "GET") return FORM;
      const answer = form.deny ? { error: "access_denied" } : { code: grant({ ...query, ...form }) };
      return redirect(
        `${query.redirect_uri}?${new URLSearchParams({ ...answer, state: query.state, iss: site.origin })}`,
      );
    }
    return json({
      issuer: site.origin,
      jwks_uri: site.url("/keys"),
      authorization_endpoint: site.url("/authorize"),
      token_endpoint: site.url("/token"),
      end_session_endpoint: site.url("/logout"),
      ...settings.discovery,
    });
  });
  const asked = (pathname: string) => site.log.filter(({ path }) => path.split("?")[0] === pathname);
  return { origin: site.origin, settings, asked };
}
