import type { Log } from "../../engine/log.ts";
import type { Contract } from "../../proto/contract.ts";
import type { Admit } from "./access.ts";
import type { ApiMetrics } from "./metrics.ts";

export interface Address {
  host: string;
  /** 0 picks a free one. */
  port: number;
}

/** In PEM. With `ca`, a client must show a certificate that it has signed. */
export interface ServerTls {
  cert: Buffer;
  key: Buffer;
  ca?: Buffer;
}

/** What both protocols serve from. */
export interface Backend {
  /** Null where only the probes are served. */
  api: { contract: Contract; admit: Admit } | null;
  tls: ServerTls | null;
  /** What is not ready, or null. It never rejects. */
  ready: () => Promise<string | null>;
  metrics?: ApiMetrics;
  /** The time that calls under way get to finish when the server closes. */
  graceMs: number;
  log: Log;
}

export interface Listener {
  port: number;
  close(): Promise<void>;
}

export function formatAddress({ host, port }: Address): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
