import { isJsonObject, type JsonObject } from "../../spider/json.ts";
import { readDomain } from "../../spider/task/addresses.ts";
import { quote, refuse } from "../../spider/task/problem.ts";
import { rateIntervalMs } from "../../spider/task/units.ts";
import type { Config } from "./config.ts";
import type { Settings } from "./schema.ts";

/** The closest entry decides: the name with its port, the name, each parent domain in turn, and at last `"*"`. */
export function capsOf(hosts: Settings["hosts"] = {}): Config["capMs"] {
  const caps = new Map<string, number>();
  for (const [typed, { rate_limit }] of Object.entries(hosts)) {
    const entry = readDomain(typed)?.replace(/\.(?=:|$)/, "");
    if (!entry) refuse(["hosts", typed], 'is not a host; write it like "example.com", "example.com:8080" or "*"');
    if (caps.has(entry)) refuse(["hosts", typed], `${quote(entry)} is given twice`);
    caps.set(entry, rateIntervalMs(rate_limit));
  }
  return (host) => {
    const colon = host.lastIndexOf(":");
    for (let name = host.slice(0, colon).replace(/\.$/, ""); name; name = name.replace(/^[^.]*\.?/, "")) {
      const capMs = caps.get(name + host.slice(colon)) ?? caps.get(name);
      if (capMs !== undefined) return capMs;
    }
    return caps.get("*") ?? 0;
  };
}

/** TOML reads `[hosts.example.com]` as a table inside a table, and "unknown key com" would not help. */
export function refuseUnquotedHosts({ hosts }: JsonObject): void {
  for (const [name, entry] of Object.entries(isJsonObject(hosts) ? hosts : {})) {
    if (isJsonObject(entry) && Object.values(entry).some(isJsonObject)) {
      refuse(["hosts", name], 'a name with dots needs quotes; write [hosts."example.com"]');
    }
  }
}
