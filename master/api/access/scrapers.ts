// Who may read /metrics, which names every tenant and task. It asks the store nothing, so it works while that is away.
import { type BlockList, isIP } from "node:net";
import { rangesOf } from "../../../engine/guard.ts";
import { ApiError, TooManyCalls } from "../errors.ts";
import { AdminKey } from "./admin-key.ts";
import { addressOf, type Caller, isForwarded, isIn, LOOPBACK } from "./caller.ts";
import { TOO_MANY_GUESSES } from "./guesses.ts";

export interface ScrapeSettings {
  token: string | null;
  /** Null is every address where there is a token, and else the private ones. */
  allowIps: BlockList | null;
  trustedProxies: BlockList | null;
}

const PRIVATE = rangesOf("127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 ::1 fc00::/7".split(" "));

/** The function throws unless the caller may read the metrics. */
export function createScrapeCheck({ token, allowIps, trustedProxies }: ScrapeSettings): (caller: Caller) => void {
  const key = token === null ? null : new AdminKey(token);
  const ranges = allowIps ?? (key ? null : PRIVATE);
  const refuse = (whom: string, setting: string): never => {
    throw new ApiError("PERMISSION_DENIED", `the metrics are not served to ${whom}; see [metrics] ${setting}`);
  };
  return (caller) => {
    // A gateway that is open to tenants has a proxy before it, whose own address is a private one.
    if (!key && isForwarded(caller)) refuse("calls through a proxy", "token");
    const address = addressOf(caller, trustedProxies);
    if (ranges && !isIn(ranges, address)) refuse(`the address ${address}`, "allow_ips");
    if (!key) {
      // A web page can point its own name at this machine.
      if (isIn(LOOPBACK, address) && !isAddressOrLocalhost(caller.host))
        refuse("callers on this machine that name it other than by an address or localhost", "token");
      return;
    }
    const [, shown] = /^Bearer +(\S+)$/i.exec(caller.header("authorization") ?? "") ?? [];
    const verdict = shown === undefined ? null : key.judge(shown, address);
    if (verdict?.kind === "untried") throw new TooManyCalls(TOO_MANY_GUESSES, verdict.waitMs);
    if (verdict?.kind !== "right")
      throw new ApiError("UNAUTHENTICATED", "the metrics need the [metrics] token, as Authorization: Bearer TOKEN");
  };
}

function isAddressOrLocalhost(host: string): boolean {
  const name = host.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
  return name.toLowerCase() === "localhost" || isIP(name) !== 0;
}
