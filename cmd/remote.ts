// A client of a master's gateway. Its routes come from the .proto files.
import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { sleep } from "../engine/waits.ts";
import type { RunReport } from "../master/reports.ts";
import { loadContract, type Rpc } from "../proto/contract.ts";
import type { Document, ExportItemsRequest, Rpcs } from "../proto/messages.ts";
import { InputError } from "../spider/input-error.ts";
import { parseHttpUrl, withoutPasswords } from "../spider/url.ts";
import type { Answer, Asked, Client, ServerFlags } from "./client.ts";
import { type Exchange, exchange, lost, readJson } from "./exchange.ts";
import { ServerError } from "./server-error.ts";

const DEFAULT_SERVER = "http://127.0.0.1:8081";
const PATIENCE_MS = 3000;
const MAX_PAUSE_MS = 1000;
/** A master that says when to come back is there, and is worth a longer wait. */
const TURN_PATIENCE_MS = 30_000;
/** A table begins only when every item has been read once, for its columns. */
const EXPORT_ANSWER_MS = 600_000;
/** Longer than a master lets a preview wait and work. */
const PREVIEW_ANSWER_MS = 90_000;

export interface Retrying {
  /** How long a call is repeated while the master is away. */
  patienceMs?: number;
  signal?: AbortSignal;
  onRetry?: (error: ServerError) => void;
}

export class Remote {
  readonly #server: URL;
  readonly #key: string;
  readonly #tenant: string | undefined;
  readonly #rpcs = new Map(loadContract().rpcs.map((rpc) => [rpc.name, rpc]));

  constructor(flags: ServerFlags) {
    this.#server = serverUrl(flags.server ?? (process.env.SPINNERET_SERVER || DEFAULT_SERVER));
    this.#key = (flags.key ?? process.env.SPINNERET_KEY ?? "").trim();
    if (/[^ -~]/.test(this.#key)) throw new InputError("--key: a key holds only printable ASCII characters");
    this.#tenant = flags.tenant;
    if (!/^[!-~]+$/.test(this.#tenant ?? "-"))
      throw new InputError(`there is no tenant ${JSON.stringify(this.#tenant)}`);
  }

  call<Name extends keyof Rpcs>(name: Name, request: Asked<Name>, retrying?: Retrying): Promise<Answer<Name>> {
    const read = async (response: IncomingMessage): Promise<Answer<Name>> => {
      const reply = await readJson(this.#server, response);
      if (!reply) throw new InputError(`${this.#server.origin} did not answer in JSON; is it a master?`);
      return reply as Answer<Name>;
    };
    return this.#repeat(name, request, read, retrying);
  }

  /** A download that breaks off is an error, since its first part has been written. */
  download(request: Partial<ExportItemsRequest>): Promise<AsyncIterable<Uint8Array>> {
    const server = this.#server;
    return this.#repeat("exportItems", request, async (response) => {
      return (async function* (): AsyncGenerator<Uint8Array> {
        try {
          yield* response;
        } catch (error) {
          throw lost(server, new Error("the export broke off", { cause: error }));
        }
      })();
    });
  }

  /** Every attempt has the same Idempotency-Key, so an answer that was lost does no harm. */
  async #repeat<T>(
    name: keyof Rpcs,
    request: object,
    read: (response: IncomingMessage) => Promise<T>,
    retrying: Retrying = {},
  ): Promise<T> {
    const { patienceMs = PATIENCE_MS, signal, onRetry } = retrying;
    const call = exchangeOf(this.#rpcs.get(name)!, request as Record<string, unknown>);
    if (name === "exportItems") call.answerMs = EXPORT_ANSWER_MS;
    if (name === "previewTask") call.answerMs = PREVIEW_ANSWER_MS;
    if (this.#key) call.headers.authorization = `Bearer ${this.#key}`;
    if (this.#tenant) call.headers["spinneret-tenant"] = this.#tenant;
    for (let pauseMs = 100, startedAt = performance.now(); ; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
      try {
        return await read(await exchange(this.#server, call, signal));
      } catch (error) {
        if (!(error instanceof ServerError && error.transient)) throw error;
        const waitMs = Math.max(pauseMs, error.retryAfterMs);
        const limitMs = Math.max(patienceMs, error.retryAfterMs && TURN_PATIENCE_MS);
        if (performance.now() + waitMs > startedAt + limitMs) throw error;
        onRetry?.(error);
        await sleep(waitMs, signal);
      }
    }
  }
}

export function remoteClient(flags: ServerFlags): Client {
  const remote = new Remote(flags);
  return {
    call: (name, request) => remote.call(name, request),
    listTasks: (paging) => remote.call("listTasks", paging) as ReturnType<Client["listTasks"]>,
    getStatus: (choice) => remote.call("getStatus", choice) as Promise<RunReport>,
    listRequests: (query) => remote.call("listRequests", query),
    changeRun: (change, name) => remote.call(`${change}Task`, { name }) as Promise<RunReport>,
    retryTask: (request) => remote.call("retryTask", request),
    exportItems: (request) => remote.download(request),
    close: async () => {},
  };
}

function serverUrl(text: string): URL {
  const url = parseHttpUrl(text.includes("://") ? text : `http://${text.replace(/^:/, "127.0.0.1:")}`);
  if (!url || url.username || url.password || url.search)
    throw new InputError(`--server: "${withoutPasswords(text)}" is not a plain address such as ${DEFAULT_SERVER}`);
  return url;
}

function exchangeOf({ verb, path, pathFields, queryFields, body }: Rpc, request: Record<string, unknown>): Exchange {
  const given = (fields: { name: string }[]): [string, unknown][] =>
    fields.flatMap(({ name }) => (request[name] === undefined ? [] : [[name, request[name]]]));
  for (const [name, value] of given(pathFields)) if (value === "") throw new InputError(`the ${name} is empty`);
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(request[name])));
  const query = new URLSearchParams(given(queryFields).map(([name, value]): [string, string] => [name, String(value)]));
  const document = Array.isArray(body)
    ? { content_type: "application/json", text: JSON.stringify(Object.fromEntries(given(body))) }
    : body && (request[body.name] as Document);
  return {
    method: verb.toUpperCase(),
    path: query.size ? `${filled}?${query.toString()}` : filled,
    headers: {
      ...(document && { "content-type": document.content_type }),
      ...(verb !== "get" && { "idempotency-key": randomUUID() }),
    },
    body: document?.text ?? "",
  };
}
