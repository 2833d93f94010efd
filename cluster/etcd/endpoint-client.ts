import { setMaxListeners } from "node:events";
import { noop } from "cockatiel";
import { Etcd3, type IOptions } from "etcd3";
import type { EtcdOptions } from "./options.ts";

/** A client of one endpoint. It is thrown away at its first failure, and with it gRPC's backoff and a stale token. */
export interface EndpointClient {
  client: Etcd3;
  closed: AbortSignal;
  /** Resolves once calls may be made: at once, or after logging in. */
  ready(deadline: number): Promise<void>;
  close(): void;
}

interface OutgoingCall {
  metadata: { set(key: string, value: string): void };
}

export function openLink(endpoint: string, { username, password = "", tls }: EtcdOptions): EndpointClient {
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  let token: string | undefined;
  const grpcOptions = {
    "grpc.use_local_subchannel_pool": 1,
    // Nothing reads its statistics, which cost something at every call.
    "grpc.enable_channelz": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 500,
    "grpc.max_receive_message_length": -1,
    // A proxy in the environment is meant for the crawl.
    "grpc.enable_http_proxy": 0,
    // etcd3's own login opens a channel for every try, with none of these options, and never closes it.
    callInvocationTransformer(call: OutgoingCall): OutgoingCall {
      if (token) call.metadata.set("token", token);
      return call;
    },
  };
  const client = new Etcd3({
    hosts: endpoint.replace(/\/+$/, ""),
    // Its type demands an authority, but gRPC takes none to mean the usual ones.
    credentials:
      tls && ({ rootCertificate: tls.ca, certChain: tls.cert, privateKey: tls.key } as IOptions["credentials"]),
    // Its circuit breaker would shut an endpoint out for as long as a leader's whole lease.
    faultHandling: { host: () => noop, global: noop },
    grpcOptions,
  });

  async function logIn(deadline: number): Promise<void> {
    if (!username) return;
    try {
      ({ token } = await client.auth.authenticate({ name: username, password }, { deadline }));
    } catch (error) {
      if (!String(error).includes("authentication is not enabled")) throw error;
    }
  }
  let login: Promise<void> | undefined;
  return {
    client,
    closed: closed.signal,
    ready: (deadline) => (login ??= logIn(deadline)),
    close() {
      closed.abort();
      client.close();
    },
  };
}
