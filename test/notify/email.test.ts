import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../cmd/config/load.ts";
import { makeCertificates } from "../../scripts/servers/certificates.mjs";
import { parseTask } from "../../spider/task/parse.ts";
import { shop, startMaster } from "../api/master.ts";
import { project, titleTask } from "../crawl/project.ts";
import { crawlWith } from "../secrets/support.ts";
import { scratch } from "../support/scratch.ts";
import { startSite } from "../support/site.ts";
import { cluster } from "./cluster.ts";

const folder = mkdtempSync(join(tmpdir(), "spinneret-smtp-"));
let files;
beforeAll(async () => void (files = await makeCertificates(folder)));
afterAll(() => rmSync(folder, { recursive: true }));

const LOGIN = { username: "crawler", password: "mail-pass-1" };
const mailTo = (to) => ({ notify: { type: "email", to } });
const refusal = (responseCode) => (responseCode ? Object.assign(new Error("inner words"), { responseCode }) : null);
const tomlOf = (table) =>
  Object.entries({ host: "127.0.0.1", from: "crawler@ours.test", ...table })
    .flatMap(([key, value]) => (value === undefined ? [] : `smtp.${key} = ${JSON.stringify(value)}`))
    .join("\n");
const smtpOf = async (table) => (await loadConfig(scratch({ "c.toml": tomlOf(table) })("c.toml"))).smtp;

/** `onRecipient` and `onMail` may answer with the code of a refusal. */
async function startSmtp({ onRecipient = (_address) => 0, onMail = () => 0, ...options } = {}) {
  const [mails, logins] = [[], []];
  const server = new SMTPServer({
    key: readFileSync(files.key),
    cert: readFileSync(files.cert),
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password }, { secure }, done) {
      logins.push({ password, secure });
      done(refusal(password !== LOGIN.password && 535), { user: username });
    },
    onRcptTo: ({ address }, _session, done) => done(refusal(onRecipient(address))),
    onData: (stream, { envelope }, done) =>
      void text(stream).then((raw) => {
        const [head, body] = raw.split(/\r\n\r\n(.*)/s);
        const headers = Object.fromEntries(head.split(/\r\n(?!\s)/).map((line) => line.split(/: (.*)/s)));
        mails.push({ to: envelope.rcptTo.map(({ address }) => address), headers, body: body.replaceAll("=\r\n", "") });
        return done(refusal(onMail()));
      }),
    ...options,
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  return { mails, logins, port: server.server.address().port };
}

/** The outcome of telling of one failed run. */
async function tell({ port }, table, to = "ops@example.test", name = "shop") {
  const { end, lead, outcome } = await cluster();
  const id = await end(mailTo(to), { name });
  lead([], { smtp: await smtpOf({ port, ca_file: files.ca, ...table }) });
  return outcome(id);
}

test("`run` mails why it failed, after STARTTLS and a login", async () => {
  const [server, site] = [await startSmtp(), await startSite({})];
  const config = tomlOf({ port: server.port, ca_file: files.ca, ...LOGIN });
  const { command } = project(titleTask(site.url(), mailTo(["a@example.test", "b@example.test"])), {
    "c.toml": config,
  });
  expect((await command("run", "task.json", "--config", "c.toml")).code).toBe(1);
  expect(server.logins).toEqual([{ password: LOGIN.password, secure: true }]);
  expect(server.mails).toMatchObject([
    {
      to: ["a@example.test", "b@example.test"],
      headers: { From: "Spinneret <crawler@ours.test>", Subject: '[Spinneret] Run 1 of "site": failed' },
      body: expect.stringContaining("Reason: no page could be read\r\nFailed pages: http_404 1"),
    },
  ]);
});

test.each(["=?utf-8?B?QmNjOiB4?= <b>", `café ${"😀".repeat(40)}`])("the name %s stays text", async (name) => {
  const server = await startSmtp({ secure: true });
  expect(await tell(server, { tls: "implicit" }, undefined, name)).toBe("email delivered: the mail server took it");
  const [{ headers }] = server.mails;
  const words = headers.Subject.trim().split(/\s+/);
  const decoded = words.map((word) => Buffer.from(/^=\?UTF-8\?B\?(.*)\?=$/.exec(word)[1], "base64").toString());
  expect(decoded.join("")).toBe(`[Spinneret] Run 1 of "${name}": failed`);
  expect(headers["Content-Type"]).toMatch(/^text\/plain/);
});

test("a tenant has so many mails an hour, and the operator's own tasks any number", async () => {
  const [{ port, mails }, { end, lead, outcome }] = [await startSmtp(), await cluster()];
  const pair = mailTo(["a@example.test", "b@example.test"]);
  const ids = [await end(pair), await end(pair), await end(pair, { trusted: true })];
  lead([], { smtp: await smtpOf({ port, tls: "none", max_per_hour: 3 }) });
  const outcomes = await Promise.all(ids.map(outcome));
  expect(outcomes.slice(0, 2)).toContain("not notified: notify: a tenant may send 3 mails an hour");
  expect([outcomes[2], mails.length]).toEqual(["email delivered: the mail server took it", 2]);
});

test("4xx is tried again under one Message-ID, and 5xx is not", async () => {
  const codes = [451, 554];
  const server = await startSmtp({ onMail: () => codes.shift() });
  expect(await tell(server, {})).toBe("email failed after 2 attempts: the mail server answered 554");
  const ids = server.mails.map(({ headers }) => headers["Message-ID"].trim());
  expect(ids).toEqual([expect.stringMatching(/^<evt_.*@ours\.test>$/), ids[0]]);
});

test("only the recipients who were put off are tried again", async () => {
  const codes = { "later@x.test": [450], "never@x.test": [550] };
  const server = await startSmtp({ onRecipient: (address) => codes[address]?.shift() });
  expect(await tell(server, {}, ["now@x.test", "later@x.test", "never@x.test"])).toBe(
    "email failed after 2 attempts: the mail server answered 550 for never@x.test",
  );
  expect(server.mails.map(({ to }) => to)).toEqual([["now@x.test"], ["later@x.test"]]);
});

test.each([
  ["offers no TLS", { disabledCommands: ["STARTTLS"] }, {}, "email failed: the mail server answered 500"],
  [
    "has an unknown certificate",
    {},
    { ca_file: undefined },
    "email failed after 3 attempts: the mail server cannot be used",
  ],
])("a server that %s gets no password and no mail", async (_, options, table, outcome) => {
  const server = await startSmtp(options);
  expect(await tell(server, { ...LOGIN, ...table })).toBe(outcome);
  expect([server.logins, server.mails]).toEqual([[], []]);
});

test("a password goes in the clear where the operator says so, and a wrong one is not tried again", async () => {
  const server = await startSmtp();
  const table = { ...LOGIN, password: "wrong", tls: "none", ca_file: undefined, allow_cleartext_password: true };
  expect(await tell(server, table)).toBe("email failed: the mail server answered 535");
  expect(server.logins).toEqual([{ password: "wrong", secure: false }]);
});

test("recipients are held to the operator's domains, when a task is submitted and when mail is sent", async () => {
  const table = { allowed_domains: "Ours.test" };
  const { http } = await startMaster({ smtp: await smtpOf(table) });
  expect((await http("POST /api/tasks", shop(mailTo(["a@OURS.test", "b@eu.ours.test"])))).status).toBe(200);
  const refused = await http("POST /api/tasks", shop(mailTo("a@not-ours.test")));
  expect([refused.status, refused.text]).toEqual([400, expect.stringContaining("no domain that the operator allows")]);
  const server = await startSmtp();
  expect(await tell(server, table)).toMatch(/^not notified: notify: "ops@example.test" is in no domain/);
  expect(server.mails).toEqual([]);
});

test("without [smtp], a task that asks for e-mail is refused", async () => {
  const { http } = await startMaster();
  expect((await http("POST /api/tasks", shop(mailTo("a@x.test")))).text).toContain("notify: e-mail needs an [smtp]");
  await expect(crawlWith({}, shop(mailTo("a@x.test")))).rejects.toThrow("notify: e-mail needs an [smtp]");
});

test.each([
  ["a@x.test\r\nBcc: b@y.test", "is not an address"],
  ["a@y.test, b@x.test", "is not an address"],
  ["a%y.test@x.test", "is not an address"],
  [[], "must name a recipient"],
  [Array.from({ length: 21 }, (_, n) => `a${n}@x.test`), "at most 20 recipients"],
])("wrong recipients are refused: %#", (to, message) => {
  expect(() => parseTask(shop(mailTo(to)))).toThrow(message);
});

test.each([
  [{ ...LOGIN, tls: "none" }, "smtp.password: would be sent in the clear"],
  [{ username: "me" }, "username and password go together"],
  [{ from: undefined }, "smtp.from: is missing"],
  [{ host: "mail.test:25" }, "with no port"],
])("a wrong [smtp] is refused: %j", async (table, message) => {
  await expect(smtpOf(table)).rejects.toThrow(message);
});
