// How a task gets at a site: through proxies, with a login, and past its blocks.
import { z } from "zod";
import { actions } from "./chrome.ts";
import * as values from "./values.ts";

const { checked, oneOrMany, text, url } = values;

// The message leaves the value out, since it often holds a password.
export const proxyUrl = checked(z.string(), (typed) =>
  typed.startsWith("${secret:") || (/^(https?|socks5h?):\/\/\S+$/.test(typed) && URL.parse(typed)?.hostname)
    ? null
    : "must be an http://, https:// or socks5:// URL",
);

export const rotationInterval = values.durationOr(1000);
export const poolName = z.string().regex(/^[\w-]{1,64}$/, "must be up to 64 letters, digits, _ and -");

const proxy = z.union([
  oneOrMany(proxyUrl),
  z
    .strictObject({
      enabled: z.boolean(),
      strategy: z.enum(["static", "rotate", "on_failure"]),
      list: oneOrMany(proxyUrl),
      provider_url: values.serviceUrl,
      pool: poolName.describe("A pool of proxies that the operator has given the tenant."),
      rotation_interval: rotationInterval.describe("How long one proxy is used before the next."),
      max_failures: values.positive.describe("The failures in a row after which a proxy rests."),
    })
    .partial(),
]);

const sign = z
  .union([
    text,
    z
      .strictObject({
        status: oneOrMany(z.int().min(200).max(599)),
        selector: text.describe("A CSS selector."),
        text: text.describe("Words that the page shows, whatever their case."),
        regex: values.pattern.describe("An RE2 pattern on the body."),
        header: text.describe('"Name", or "Name: part of its value".'),
      })
      .partial(),
  ])
  .meta({ id: "sign" });

const login = z
  .strictObject({
    url,
    method: values.method.describe("Sends the form straight to the URL, with no page fetched first."),
    form: values.form.describe("The values to fill the page's form with."),
    json: values.jsonTable.describe("A body, sent as JSON."),
    actions,
    accounts: z.array(values.jsonTable).min(1).max(100).describe("Each account's own values, used in turn."),
    pages_per_account: values.positive.describe("The pages of one account's turn; 100 by default."),
    account_rest: values.deadline.describe('How long a blocked account rests; "10m" by default.'),
    expired_when: oneOrMany(sign).describe("Signs of a page that a visitor with no session gets."),
  })
  .partial();

const tls = z
  .strictObject({
    ca: text.describe("Authorities to trust beside the usual ones: PEM text, or its file."),
    cert: text.describe("A client certificate for the seeds' hosts: PEM text, or its file."),
    key: text.describe("The client certificate's private key: PEM text, or its file."),
  })
  .partial();

export const access = z
  .strictObject({
    proxy: proxy.describe("Proxy URLs, or a table with a strategy."),
    tls: tls.describe("A private authority and a client certificate."),
    login: login.describe("A step that opens a session."),
    detect_login_pages: z.boolean().describe("False stores pages that ask for a login like any others."),
    blocked_when: oneOrMany(sign).describe("Signs of a block page."),
    challenge_url: values.serviceUrl.describe("A service that block pages are handed to."),
  })
  .partial();

export type SignInput = z.output<typeof sign>;
export type AccessInput = z.output<typeof access>;
