// The one place that decides who may call, for gRPC and HTTP alike.
import { hash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { DEFAULT_TENANT } from "../../engine/store.ts";
import type { Call } from "../service/call.ts";
import { ApiError } from "./errors.ts";

export interface Caller {
  /** The IP address at the other end of the connection. */
  address: string;
  /** The Host header, or gRPC's authority. */
  host: string;
  header: (name: string) => string | undefined;
}

/** Answers with the tenant that the caller acts for, or throws. */
export type Admit = (caller: Caller) => Pick<Call, "tenant" | "role" | "actor">;

const FORWARDING = ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"];
/** Names that no outsider's DNS can point at us. The unspecified addresses are what a server says it listens on. */
const OWN_HOST = /^(localhost|127(\.\d{1,3}){3}|0\.0\.0\.0|\[::1?\]|)(:\d+)?$/i;

export function createAccess(adminKey: string | null): Admit {
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return (caller) => {
    if (adminKey) checkKey(caller, adminKey);
    else checkLocal(caller, loopback);
    return { tenant: DEFAULT_TENANT, role: "cluster_admin", actor: adminKey ? "admin_key" : "local" };
  };
}

function checkKey({ header }: Caller, adminKey: string): void {
  const [, given] = /^Bearer +(.+)$/i.exec(header("authorization") ?? "") ?? [];
  if (!given) throw new ApiError("UNAUTHENTICATED", "this call needs a key, sent as Authorization: Bearer KEY");
  // Digests have one length, so the time taken says nothing about the key's.
  if (!timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", adminKey, "buffer")))
    throw new ApiError("UNAUTHENTICATED", "the key is not valid");
}

function checkLocal({ address, host, header }: Caller, loopback: BlockList): void {
  const refuse = (whom: string): never => {
    throw new ApiError("PERMISSION_DENIED", `with no [auth] admin_key set, this server does not serve ${whom}`);
  };
  if (!loopback.check(address, isIP(address) === 6 ? "ipv6" : "ipv4")) refuse("other machines");
  if (FORWARDING.some((name) => header(name) !== undefined)) refuse("calls through a proxy");
  if (!OWN_HOST.test(host)) refuse("any host name but localhost");
  const [origin, site] = [header("origin"), header("sec-fetch-site")];
  const foreignOrigin = origin !== undefined && origin.toLowerCase() !== `http://${host.toLowerCase()}`;
  if (foreignOrigin || (site !== undefined && site !== "same-origin" && site !== "none")) refuse("other web pages");
}
