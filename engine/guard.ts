import { BlockList, isIP } from "node:net";

/** Where a task that came through the API may connect to. */
export interface Guard {
  /** Of an IP address. */
  allows(address: string): boolean;
}

const INTERNAL = [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "::/127",
  "fc00::/7",
  "fe80::/10",
];

/** `allow` holds addresses and CIDR ranges. Throws at one that is neither. */
export function createGuard(allow: string[]): Guard {
  const [internal, allowed] = [rangesOf(INTERNAL), rangesOf(allow)];
  return {
    allows: (address) =>
      isIP(address) !== 0 && (allowed.check(address, familyOf(address)) || !internal.check(address, familyOf(address))),
  };
}

export function rangesOf(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [, address = "", prefix] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(range) ?? [];
    const bits = isIP(address) === 6 ? 128 : 32;
    if (!isIP(address) || Number(prefix ?? bits) > bits)
      throw new Error(`${JSON.stringify(range)} is not an IP address or a range such as "10.0.0.0/8"`);
    list.addSubnet(address, Number(prefix ?? bits), familyOf(address));
  }
  return list;
}

export function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
