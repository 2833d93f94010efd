import type { Log } from "../../engine/log.ts";
import type { Contract, Rpc } from "../../proto/contract.ts";
import type { Call, Service } from "../service/call.ts";
import type { Admit } from "./access.ts";

export interface Address {
  host: string;
  /** 0 picks a free one. */
  port: number;
}

/** What both protocols serve from. */
export interface Backend {
  /** Null where only the probes are served. */
  api: { contract: Contract; service: Service } | null;
  admit: Admit;
  /** What is not ready, or null. It never rejects. */
  ready: () => Promise<string | null>;
  log: Log;
}

export interface Listener {
  port: number;
  close(): Promise<void>;
}

/** The time that calls under way get to finish when the server closes. */
export const GRACE_MS = 1000;

export function formatAddress({ host, port }: Address): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** The contract has shaped the request, which the compiler cannot see. */
export function invoke(service: Service, { name }: Rpc, request: object, call: Call): Promise<object> {
  return service[name](request as never, call);
}
