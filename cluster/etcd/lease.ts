// etcd cannot let the lease expire before `heldUntil`, which is counted from when a renewal was sent and not from
// when it was answered, on a clock that runs on while the process is suspended.
import { castGrpcError, type ILeaseKeepAliveResponse } from "etcd3";
import type { EtcdConnection } from "./connection.ts";
import type { EndpointClient } from "./endpoint-client.ts";

/** The rest of the TTL is the margin for clocks that differ in speed, and for timers that fire late. */
export const TRUSTED_SHARE = 0.8;

export class EtcdLease {
  readonly id: string;
  readonly #etcd: EtcdConnection;
  readonly #ttlMs: number;
  #renewedAt: number;

  private constructor(etcd: EtcdConnection, id: string, ttlMs: number, askedAt: number) {
    this.#etcd = etcd;
    this.id = id;
    this.#ttlMs = ttlMs;
    this.#renewedAt = askedAt;
  }

  static async grant(etcd: EtcdConnection, ttlMs: number): Promise<EtcdLease> {
    const askedAt = performance.now();
    const TTL = Math.ceil(ttlMs / 1000);
    const { ID } = await etcd.call(({ client }, deadline) => client.leaseClient.leaseGrant({ TTL }, { deadline }));
    return new EtcdLease(etcd, ID, ttlMs, askedAt);
  }

  /** By `performance.now()`. */
  get heldUntil(): number {
    return this.#renewedAt + this.#ttlMs * TRUSTED_SHARE;
  }

  /** False if etcd no longer knows the lease. */
  async renew(limitMs: number): Promise<boolean> {
    let askedAt = 0;
    const { TTL } = await this.#etcd.call((link, deadline) => {
      askedAt = performance.now();
      return keepAlive(link, this.id, deadline);
    }, limitMs);
    const known = Number(TTL) > 0;
    this.#renewedAt = known ? askedAt : -Infinity;
    return known;
  }

  /** Removes every key on it. */
  async revoke(limitMs: number): Promise<void> {
    this.#renewedAt = -Infinity;
    const request = { ID: this.id };
    await this.#etcd.call(({ client }, deadline) => client.leaseClient.leaseRevoke(request, { deadline }), limitMs);
  }
}

/** A stream for each renewal, because that is how it gets a deadline. */
async function keepAlive({ client }: EndpointClient, id: string, deadline: number): Promise<ILeaseKeepAliveResponse> {
  const stream = await client.leaseClient.leaseKeepAlive({ deadline });
  try {
    return await new Promise((resolve, reject) => {
      stream.on("data", resolve);
      stream.on("error", (error) => reject(castGrpcError(error)));
      stream.on("end", () => reject(new Error("etcd ended a lease's renewal without an answer")));
      stream.write({ ID: id });
    });
  } finally {
    // etcd3 closes all its connections when a stream fails that is still open for writing, and a cancel is a failure.
    stream.end();
    stream.cancel();
  }
}
