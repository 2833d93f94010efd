import { X509Certificate } from "node:crypto";
import { resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { InputError } from "../../spider/input-error.ts";
import { refuse } from "../../spider/task/problem.ts";
import type { Config, Tls } from "./config.ts";
import { readSmallFile } from "./file.ts";

type TlsFiles = { [Key in "ca_file" | "cert_file" | "key_file"]?: string };

/** The files that a table names, checked now rather than at the first handshake. Undefined if it names none. */
export async function readTls(files: TlsFiles, table: string, folder: string): Promise<Tls | undefined> {
  if (Boolean(files.cert_file) !== Boolean(files.key_file)) refuse([table], "cert_file and key_file go together");
  const tls: Tls = {};
  for (const part of ["ca", "cert", "key"] as const) {
    const named = files[`${part}_file`];
    if (named === undefined) continue;
    try {
      const pem = await readSmallFile(resolve(folder, named));
      tls[part] = pem;
      // A secure context takes any bytes as a CA.
      if (part === "ca") new X509Certificate(pem.toString());
      else createSecureContext(tls);
    } catch (error) {
      const wanted = part === "key" ? "the unencrypted PEM key of cert_file" : "a PEM certificate";
      refuse([table, `${part}_file`], error instanceof InputError ? error.message : `${named} is not ${wanted}`);
    }
  }
  return Object.keys(tls).length ? tls : undefined;
}

/** A `[tls]` table that could not turn TLS on is an error, so that nobody takes plain text for it. */
export async function readServerTls(files: TlsFiles | undefined, folder: string): Promise<Config["tls"]> {
  if (!files) return null;
  const { ca, cert, key } = (await readTls(files, "tls", folder)) ?? {};
  return cert && key ? { ca, cert, key } : refuse(["tls"], "needs cert_file and key_file");
}
