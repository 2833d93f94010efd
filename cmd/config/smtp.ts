import type { Smtp } from "../../engine/notify/smtp.ts";
import { listOf } from "../../spider/task/input.ts";
import { refuse } from "../../spider/task/problem.ts";
import type { Settings } from "./schema.ts";
import { readTls } from "./tls.ts";

const USUAL_PER_HOUR = 100;
const PORTS = { starttls: 587, implicit: 465, none: 25 };

export async function smtpOf(settings: Settings["smtp"], folder: string): Promise<Smtp | null> {
  if (!settings) return null;
  const { host, port, from, from_name: name = "Spinneret", username, password, allowed_domains: domains } = settings;
  const tls = settings.tls ?? (port === PORTS.implicit ? "implicit" : "starttls");
  if (host === undefined) refuse(["smtp", "host"], "is missing");
  if (from === undefined) refuse(["smtp", "from"], "is missing");
  if (!username !== !password) refuse(["smtp"], "username and password go together");
  if (tls === "none" && password && !settings.allow_cleartext_password)
    refuse(
      ["smtp", "password"],
      'would be sent in the clear with tls = "none"; allow_cleartext_password = true allows that',
    );
  if (tls === "none" && settings.ca_file) refuse(["smtp", "ca_file"], 'has no effect with tls = "none"');
  return {
    host,
    port: port ?? PORTS[tls],
    tls,
    ca: (await readTls({ ca_file: settings.ca_file }, "smtp", folder))?.ca,
    login: username && password ? { user: username, pass: password } : null,
    from: { name, address: from },
    maxPerHour: settings.max_per_hour ?? USUAL_PER_HOUR,
    allowedDomains: domains === undefined ? null : listOf(domains).map((domain) => domain.toLowerCase()),
  };
}
