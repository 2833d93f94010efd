import type { JsonObject } from "../json.ts";
import { listOf, type TaskInput } from "./input.ts";
import { refuse } from "./problem.ts";

const STATUSES = { completed: "SUCCEEDED", failure: "FAILED", cancelled: "CANCELLED" };

/** `url` and `secret` may hold references. */
export interface Webhook {
  url: string;
  secret: string | null;
  /** The ends of a run to tell of. */
  statuses: string[];
}

/** Of a valid definition. Refuses the settings of a webhook that has no URL. */
export function webhookOf(definition: JsonObject): Webhook | null {
  const { webhook_url: url, webhook_secret: secret = null, notify_on: words } = definition as TaskInput;
  const statuses = words === undefined ? Object.values(STATUSES) : listOf(words).map((word) => STATUSES[word]);
  if (url !== undefined) return { url, secret, statuses };
  if (secret !== null) refuse(["webhook_secret"], "needs webhook_url");
  return listOf(words).length ? refuse(["notify_on"], "needs webhook_url") : null;
}

/** A secret as the Standard Webhooks specification writes it: 24 to 64 bytes in base64, after `whsec_`. */
export function signingKeyOf(secret: string): Buffer | null {
  const key = Buffer.from(/^whsec_([A-Za-z\d+/]+={0,2})$/.exec(secret.trim())?.[1] ?? "", "base64");
  return key.length >= 24 && key.length <= 64 ? key : null;
}
