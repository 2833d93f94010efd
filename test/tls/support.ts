// A small certificate authority, made with the openssl command.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { TLSSocket } from "node:tls";
import { listen } from "../http/servers.ts";
import { scratch } from "../support/scratch.ts";

export interface Issued {
  cert: string;
  key: string;
  certFile: string;
  keyFile: string;
}

export const openssl = (...args: string[]) => execFileSync("openssl", args, { stdio: "pipe" });

/** Self-signed where there is no issuer. One with a `host` is for a server or a client, and any other an authority. */
export function issue(name: string, { by, host, issuerAt }: { by?: Issued; host?: string; issuerAt?: string } = {}) {
  const path = scratch();
  const [certFile, keyFile] = [path("cert.pem"), path("key.pem")];
  const extensions = [
    `basicConstraints=critical,CA:${host ? "FALSE" : "TRUE"}`,
    ...(host ? [`subjectAltName=${host}`] : []),
    ...(issuerAt ? [`authorityInfoAccess=caIssuers;URI:${issuerAt}`] : []),
  ];
  openssl(
    ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(" "),
    ...["-subj", `/CN=${name}`, "-keyout", keyFile, "-out", certFile],
    ...(by ? ["-CA", by.certFile, "-CAkey", by.keyFile] : []),
    ...extensions.flatMap((extension) => ["-addext", extension]),
  );
  return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
}

export const LOOPBACK = "IP:127.0.0.1";

/** Sends only its own certificate, asks for the client's, and notes each request as "path client". */
export async function secureSite({ cert, key }: Issued, body = (_client: string) => "<h1>ok</h1>", options = {}) {
  const seen: string[] = [];
  const server = createServer(
    { cert, key, requestCert: true, rejectUnauthorized: false, ...options },
    (request, response) => {
      const client = String((request.socket as TLSSocket).getPeerCertificate().subject?.CN ?? "nobody");
      seen.push(`${request.url} ${client}`);
      response.writeHead(200, { "content-type": "text/html", "access-control-allow-origin": "*" }).end(body(client));
    },
  );
  return { ...(await listen(server, "https")), seen };
}
