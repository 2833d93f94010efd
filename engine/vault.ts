import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { StateError } from "./store.ts";

const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** Encrypts secrets with AES-256-GCM. Each is bound to its tenant and name, so a row that is moved does not open. */
export class Vault {
  readonly #keys: Buffer[];

  /** The first of the operator's keys seals. The others are earlier ones, which still open what they sealed. */
  constructor(keys: [string, ...string[]]) {
    this.#keys = keys.map((key) => Buffer.from(hkdfSync("sha256", key, "", "spinneret secrets", 32)));
  }

  seal(tenant: string, name: string, value: string): Uint8Array {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#keys[0]!, nonce).setAAD(labelOf(tenant, name));
    const text = Buffer.concat([cipher.update(value), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), text]);
  }

  /** Tells values apart, and lets nobody without the operator's key test a guess. */
  fingerprint(value: string): string {
    const key = Buffer.from(hkdfSync("sha256", this.#keys[0]!, "", "spinneret fingerprints", 32));
    return createHmac("sha256", key).update(value).digest("hex");
  }

  open(tenant: string, name: string, sealed: Uint8Array): string {
    for (const key of this.#keys) {
      const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, NONCE_BYTES))
        .setAAD(labelOf(tenant, name))
        .setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      try {
        return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
      } catch {
        // It may be an earlier key's.
      }
    }
    throw new StateError(`the secret ${name} was not saved under any [auth] secret_key of this configuration`);
  }
}

function labelOf(tenant: string, name: string): Buffer {
  return Buffer.from(JSON.stringify([tenant, name]));
}
