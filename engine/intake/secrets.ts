import type { JsonObject } from "../../spider/json.ts";
import { mapTexts } from "../../spider/task/plain.ts";
import { referenceTo } from "../../spider/task/secrets.ts";
import { filled, loadSecrets, type SecretSource, serviceUrl } from "../secrets/values.ts";
import { writtenRedactor } from "../secrets/written.ts";

/** An intake's settings with their secrets, and a way to keep those out of what its broker says. */
export async function fillSettings(
  settings: JsonObject,
  source: SecretSource,
): Promise<{ settings: JsonObject; hide: (text: string) => string }> {
  const values = await loadSecrets({ intake: settings }, source);
  const whole = mapTexts(settings, (text, [key]) => (key === "url" ? serviceUrl : filled)(text, values)) as JsonObject;
  const redactor = writtenRedactor({ intake: whole });
  for (const [name, value] of values) redactor.addValue(value, referenceTo(name));
  return { settings: whole, hide: redactor.hide };
}
