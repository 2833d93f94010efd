import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { Client, credentials, status } from "@grpc/grpc-js";
import { expect, test } from "vitest";
import { makeCertificates } from "../../scripts/servers/certificates.mjs";
import { cli, jsonLines, startCli, until } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { codeOf } from "./callers.ts";

async function serve(more = "") {
  const path = scratch({
    "c.toml": `[tls]\ncert_file = "cert.pem"\nkey_file = "key.pem"\n${more}\n[chrome]\nenabled = false`,
  });
  const files = await makeCertificates(path());
  const ports = ["--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0"];
  const { output } = startCli(["serve", "--config", path("c.toml"), "--data", path("data"), ...ports]);
  const { http, grpc } = jsonLines(await until(() => /^.*"Listening".*\n/m.exec(output.stderr)?.[0]))[0];
  const listTasks = (channel) => {
    const options = { "grpc.enable_http_proxy": 0, "grpc.ssl_target_name_override": "localhost" };
    const client = new Client(grpc, channel, options);
    const same = (bytes) => bytes;
    const call = promisify(client.makeUnaryRequest.bind(client));
    return codeOf(call("/spinneret.v1.Spinneret/ListTasks", same, same, Buffer.alloc(0)).finally(() => client.close()));
  };
  const [ca, key, cert] = [files.ca, files.key, files.cert].map((file) => readFileSync(file));
  return { http, files, ca, key, cert, listTasks, nodes: (env) => cli(["nodes", "--json", "--server", http], { env }) };
}

test("with [tls], both protocols are served over TLS alone, and the command line can call", async () => {
  const { http, files, ca, listTasks, nodes } = await serve();
  expect(http).toMatch(/^https:\/\/127\.0\.0\.1:\d+$/);
  expect(await listTasks(credentials.createSsl(ca))).toBe(status.OK);
  expect(await listTasks(credentials.createInsecure())).toBe(status.UNAVAILABLE);
  await expect(fetch(`${http.replace("https", "http")}/healthz`)).rejects.toThrow("fetch failed");
  const [trusting, wary] = await Promise.all([nodes({ NODE_EXTRA_CA_CERTS: files.ca }), nodes({})]);
  expect(JSON.parse(trusting.stdout).masters).toMatchObject([{ http_address: http }]);
  expect(wary).toMatchObject({ code: 1, stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS") });
});

test("with a ca_file, both protocols need a client certificate", async () => {
  const { files, ca, key, cert, listTasks, nodes } = await serve('ca_file = "ca.pem"');
  expect(await listTasks(credentials.createSsl(ca, key, cert))).toBe(status.OK);
  expect(await listTasks(credentials.createSsl(ca))).toBe(status.UNAVAILABLE);
  const env = { NODE_EXTRA_CA_CERTS: files.ca };
  const own = { SPINNERET_TLS_CERT: files.cert, SPINNERET_TLS_KEY: files.key };
  const [shown, bare] = await Promise.all([nodes({ ...env, ...own }), nodes(env)]);
  expect(shown.code).toBe(0);
  expect(bare).toMatchObject({ code: 1, stderr: expect.stringContaining("SPINNERET_TLS_CERT") });
});
