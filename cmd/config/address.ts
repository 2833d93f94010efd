import { isIPv6 } from "node:net";
import { InputError } from "../../spider/input-error.ts";
import { quote } from "../../spider/task/problem.ts";
import type { Address } from "./config.ts";

/** An address to listen on. With no host it is every interface, and port 0 is any free one. `what` names it in messages. */
export function parseAddress(text: string, what: string): Address {
  const [, ipv6, name, digits] = /^(?:(?:\[([^\]]+)\]|([\w.-]*)):)?(\d+)$/.exec(text.trim()) ?? [];
  if (digits === undefined || (ipv6 !== undefined && !isIPv6(ipv6))) {
    throw new InputError(`${what}: ${quote(text)} is not an address; write it like ":8080" or "127.0.0.1:8080"`);
  }
  if (Number(digits) > 65_535) throw new InputError(`${what}: the port must be at most 65535`);
  return { host: ipv6 ?? (name || "0.0.0.0"), port: Number(digits) };
}
