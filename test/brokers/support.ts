import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { makeCertificates } from "../../scripts/servers/certificates.mjs";
import { makeFolder, removeFolder } from "../../scripts/servers/daemon.mjs";

export const freshName = () => `t-${randomUUID()}`;

/** `ca` is the authority's text, as a task gives it. */
export async function loopbackCertificates() {
  const folder = makeFolder("certificates");
  const paths = await makeCertificates(folder);
  return { paths, ca: readFileSync(paths.ca, "utf8"), remove: () => removeFolder(folder) };
}
