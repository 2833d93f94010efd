import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

/** Paths of a new authority's certificate, and of a certificate and key for loopback that serve either end. */
export async function makeCertificates(folder) {
  const [ca, caKey, cert, key] = ["ca.pem", "ca-key.pem", "cert.pem", "key.pem"].map((name) => join(folder, name));
  // Such a key is made at once, where RSA searches for primes.
  const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
  const request = (...args) => promisify(execFile)("openssl", ["req", "-x509", ...newKey, "-days", "30", ...args]);
  await request("-subj", "/CN=Spinneret test authority", "-keyout", caKey, "-out", ca);
  const extensions = ["subjectAltName=DNS:localhost,IP:127.0.0.1", "basicConstraints=CA:FALSE"];
  const signed = ["-CA", ca, "-CAkey", caKey, ...extensions.flatMap((extension) => ["-addext", extension])];
  await request("-subj", "/CN=localhost", "-keyout", key, "-out", cert, ...signed);
  return { ca, cert, key };
}
