import { once } from "node:events";
import { promisify } from "node:util";
import {
  type handleServerStreamingCall,
  type handleUnaryCall,
  Server,
  ServerCredentials,
  type ServerUnaryCall,
  type ServiceDefinition,
} from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { HealthImplementation } from "grpc-health-check";
import { sleep } from "../../engine/waits.ts";
import { PROTO_FILES, PROTO_FOLDER, type Rpc, SERVICES } from "../../proto/contract.ts";
import type { Service } from "../service/call.ts";
import { type Address, type Backend, formatAddress, GRACE_MS, invoke, type Listener } from "./backend.ts";
import { apiErrorOf } from "./errors.ts";
import { addReflection } from "./reflection.ts";

const HEALTH_MS = 1000;
/** A status travels in a header, which clients limit. */
const MAX_DETAILS = 800;

export async function startGrpc(address: Address, backend: Backend): Promise<Listener> {
  const { api } = backend;
  const server = new Server();
  const names = api ? SERVICES : [];
  if (api) {
    const definition = loadSync(PROTO_FILES, {
      includeDirs: [PROTO_FOLDER],
      keepCase: true,
      defaults: true,
      longs: Number,
    });
    for (const name of names) {
      const rpcs = api.contract.rpcs.filter(({ service }) => service === name);
      const handlers = rpcs.map((rpc) => [rpc.method.name, handlerOf(rpc, api.service, backend)]);
      server.addService(definition[name] as ServiceDefinition, Object.fromEntries(handlers));
    }
  }
  addReflection(server, api ? names.map((name) => api.contract.root.lookupService(name)) : []);
  const health = new HealthImplementation();
  health.addToServer(server);
  const setHealth = (serving: boolean): void => {
    for (const name of ["", ...names]) health.setStatus(name, serving ? "SERVING" : "NOT_SERVING");
  };
  setHealth(false);

  const port = await promisify(server.bindAsync.bind(server))(
    formatAddress(address),
    ServerCredentials.createInsecure(),
  );
  const closing = new AbortController();
  void followReadiness(backend, setHealth, closing.signal);
  return {
    port,
    async close() {
      closing.abort();
      setHealth(false);
      const timer = setTimeout(() => server.forceShutdown(), GRACE_MS);
      await promisify(server.tryShutdown.bind(server))();
      clearTimeout(timer);
    },
  };
}

async function followReadiness({ ready }: Backend, set: (serving: boolean) => void, until: AbortSignal): Promise<void> {
  for (let was = false; !until.aborted; await sleep(HEALTH_MS, until)) {
    const serving = (await ready()) === null;
    if (serving !== was && !until.aborted) set((was = serving));
  }
}

type Incoming = Pick<ServerUnaryCall<object, object>, "request" | "metadata" | "getPeer" | "getHost" | "once">;
type Handler = handleUnaryCall<object, object> | handleServerStreamingCall<object, object>;

function handlerOf(rpc: Rpc, service: Service, { admit, log }: Backend): Handler {
  const signalOf = (call: Incoming): AbortSignal => {
    const gone = new AbortController();
    call.once("cancelled", () => gone.abort());
    return gone.signal;
  };
  const answer = async (call: Incoming, signal: AbortSignal): Promise<object> => {
    const header = (name: string): string | undefined => call.metadata.get(name)[0]?.toString();
    const admitted = admit({ address: call.getPeer().replace(/:\d+$/, ""), host: call.getHost(), header });
    return invoke(service, rpc, call.request, { ...admitted, requestId: header("idempotency-key"), signal });
  };
  const statusOf = (error: unknown): { code: number; details: string } => {
    const { code, message } = apiErrorOf(error, log);
    // Encoding the text for the header would throw on half a surrogate pair.
    return { code, details: Buffer.from(message.slice(0, MAX_DETAILS)).toString() };
  };
  const unary: handleUnaryCall<object, object> = (call, done) =>
    void answer(call, signalOf(call)).then(
      (reply) => done(null, reply),
      (error: unknown) => done(statusOf(error)),
    );
  const streaming: handleServerStreamingCall<object, object> = (call) => {
    const signal = signalOf(call);
    const send = async (): Promise<void> => {
      for await (const message of (await answer(call, signal)) as AsyncIterable<object>)
        if (!call.write(message)) await once(call, "drain", { signal });
      call.end();
    };
    send().catch((error: unknown) => signal.aborted || call.emit("error", statusOf(error)));
  };
  return rpc.streams ? streaming : unary;
}
