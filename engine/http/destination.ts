// Invariant: under a guard, a socket is given only addresses that have passed it, and looks nothing up by itself.
import { isIP, type LookupFunction } from "node:net";
import type { Guard } from "../guard.ts";
import type { Endpoint } from "../proxy/address.ts";
import { FetchFault } from "./failure.ts";
import { lookupBy, type Names } from "./names.ts";

/** RFC 6761 lets any resolver take these for loopback, whatever ours says. */
const LOCALHOST = /(^|\.)localhost\.?$/i;

/** It never says what a name resolves to, which is the operator's to know. */
export function refusalOf(host: string): FetchFault {
  const detail = `${host} is not a public address; the operator can allow it with [egress] allow`;
  return new FetchFault("address_refused", detail, false);
}

/** The options for `net.connect`. Throws for a refused literal; a refused name is an error of the socket. */
export function destination(
  { host, port }: Endpoint,
  names: Names,
  guard: Guard | undefined,
): Endpoint & { lookup: LookupFunction } {
  if (!guard) return { host, port, lookup: names.lookup };
  if (isIP(host) && !guard.allows(host)) throw refusalOf(host);
  const lookup = lookupBy(async (name) => {
    const allowed = (await names.addressesOf(name)).filter(({ address }) => guard.allows(address));
    if (!allowed.length) throw refusalOf(name);
    return allowed;
  });
  return { host, port, lookup };
}

/** For a host that a proxy is to reach. The proxy may pick any of its addresses, and may know a name that we do not. */
export async function checkBehindProxy(host: string, names: Names, guard: Guard): Promise<void> {
  const literal = isIP(host) ? host : LOCALHOST.test(host) ? "127.0.0.1" : null;
  const found = literal ? [{ address: literal }] : await names.addressesOf(host).catch(() => []);
  if (found.some(({ address }) => !guard.allows(address))) throw refusalOf(host);
}
