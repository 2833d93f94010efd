// Every call goes to the endpoint that last worked, has a deadline, and moves on to the next endpoint if it fails.
// So a call may take effect twice, and each must be safe to repeat.
import { EtcdLeaseInvalidError, GRPCDeadlineExceededError, type ITxnRequest, type ITxnResponse } from "etcd3";
import { ClusterError } from "../cluster.ts";
import { type Link, openLink } from "./link.ts";
import type { EtcdOptions } from "./options.ts";

/** How soon to try again when no endpoint has answered. */
export const RETRY_MS = 250;
const REMINDER_MS = 30_000;

export class Connection {
  readonly #options: EtcdOptions;
  readonly #timeoutMs: number;
  #link: Link | null = null;
  #turn = 0;
  #warnedAt: number | null = null;
  #closed = false;

  constructor(options: EtcdOptions) {
    if (!options.endpoints.length) throw new ClusterError("No endpoint of etcd is given");
    this.#options = options;
    this.#timeoutMs = options.callTimeoutMs ?? 2000;
  }

  /** Rejects with a ClusterError once every endpoint has failed. `limitMs` can only shorten the timeout. */
  async call<Reply>(send: (link: Link, deadline: number) => Promise<Reply>, limitMs = Infinity): Promise<Reply> {
    const { endpoints } = this.#options;
    for (let tries = 1; !this.#closed; tries++) {
      const link = (this.#link ??= openLink(endpoints[this.#turn % endpoints.length]!, this.#options));
      const deadline = Date.now() + Math.min(limitMs, this.#timeoutMs);
      try {
        await link.ready(deadline);
        const reply = await send(link, deadline);
        this.#answered();
        return reply;
      } catch (error) {
        if (error instanceof EtcdLeaseInvalidError) throw error;
        this.#discard(link);
        // A quick failure earns one more try: it may have been only the link that was stale.
        const allowed = endpoints.length + (error instanceof GRPCDeadlineExceededError ? 0 : 1);
        if (tries >= allowed && !this.#closed) throw this.#away(error);
      }
    }
    throw new ClusterError("The connection to etcd is closed");
  }

  txn(request: ITxnRequest, limitMs?: number): Promise<ITxnResponse> {
    return this.call(({ client }, deadline) => client.kv.txn(request, { deadline }), limitMs);
  }

  /** For loops that go on whatever happens. That etcd is away has been logged already. */
  report(error: unknown): void {
    if (error instanceof ClusterError || error instanceof EtcdLeaseInvalidError) return;
    this.#options.log.error("A step of the cluster's upkeep failed", { error: String(error) });
  }

  close(): void {
    this.#closed = true;
    if (this.#link) this.#discard(this.#link);
  }

  #discard(link: Link): void {
    if (link !== this.#link) return;
    link.close();
    this.#link = null;
    this.#turn++;
  }

  #answered(): void {
    if (this.#warnedAt === null) return;
    this.#warnedAt = null;
    this.#options.log.info("etcd is back", { endpoints: this.#options.endpoints.join(", ") });
  }

  #away(cause: unknown): ClusterError {
    const endpoints = this.#options.endpoints.join(", ");
    const error = cause instanceof Error ? cause.message : String(cause);
    if (this.#warnedAt === null || performance.now() - this.#warnedAt > REMINDER_MS) {
      this.#warnedAt = performance.now();
      this.#options.log.warn("Cannot reach etcd; still trying", { endpoints, error });
    }
    return new ClusterError(`Cannot reach etcd at ${endpoints}: ${error}`, { cause });
  }
}
