// One HTTP exchange with a master, and what its failures mean to the user.
import { readFile } from "node:fs/promises";
import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import { InputError } from "../../spider/input-error.ts";
import { ServerError } from "./server-error.ts";

export interface Exchange {
  method: string;
  /** With the query, escaped. */
  path: string;
  headers: OutgoingHttpHeaders;
  body: string;
  /** For a call that may take longer than most to begin its answer. */
  answerMs?: number;
}

/** The longest that a master may take to begin its answer. */
const ANSWER_MS = 30_000;
const CONNECT_MS = 10_000;
const TRANSIENT_STATUSES = [429, 502, 503, 504];
const HINTS: [code: RegExp, hint: string][] = [
  [/^HPE_/, "; give the master's HTTP address, not its gRPC one"],
  [/SELF_SIGNED|^UNABLE_TO_/, "; NODE_EXTRA_CA_CERTS names the file of a private authority"],
  [/CERTIFICATE_REQUIRED/, "; SPINNERET_TLS_CERT and SPINNERET_TLS_KEY name a client certificate and its key"],
];

/** Answers with a successful response, whose body is yet to be read. */
export async function exchange(
  server: URL,
  { body, answerMs = ANSWER_MS, ...call }: Exchange,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const certificate = server.protocol === "https:" && (await clientCertificate());
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const path = server.pathname.replace(/\/+$/, "") + call.path;
    const send = server.protocol === "https:" ? httpsRequest : httpRequest;
    const request = send(server, { ...call, ...certificate, path, signal, timeout: CONNECT_MS }, (answer) => {
      // An export is silent for as long as its reader is slow.
      request.setTimeout(0);
      resolve(answer);
    });
    // It takes over from the option once there is a connection.
    request.setTimeout(answerMs, () =>
      request.destroy(
        request.socket?.connecting
          ? Object.assign(new Error(`no connection within ${CONNECT_MS / 1000} s`), { code: "ETIMEDOUT" })
          : new Error(`no answer within ${answerMs / 1000} s`),
      ),
    );
    request.on("error", (error) => reject(lost(server, error))).end(body || undefined);
  });
  if (response.statusCode === 200) return response;
  throw refusalOf(server, response, await readJson(server, response));
}

/** For a master whose `[tls]` has a `ca_file`. */
async function clientCertificate(): Promise<{ cert: Buffer; key: Buffer } | null> {
  const { SPINNERET_TLS_CERT: cert, SPINNERET_TLS_KEY: key } = process.env;
  if (!cert && !key) return null;
  if (!cert || !key) throw new InputError("SPINNERET_TLS_CERT and SPINNERET_TLS_KEY go together");
  try {
    const files = { cert: await readFile(cert), key: await readFile(key) };
    createSecureContext(files);
    return files;
  } catch (cause) {
    throw new InputError(`SPINNERET_TLS_CERT and SPINNERET_TLS_KEY: ${(cause as Error).message}`, { cause });
  }
}

/** Undefined where the body is not JSON. */
export async function readJson(server: URL, response: IncomingMessage): Promise<unknown> {
  const body = await text(response).catch((error: unknown) => Promise.reject(lost(server, error)));
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

export function lost(server: URL, error: unknown): ServerError {
  const { code, message } = error as NodeJS.ErrnoException;
  const why =
    code === "ECONNREFUSED" ? "nothing listens there; is `spinneret serve` or a master running?" : message || code;
  // What is neither the network's nor ours, such as a bad certificate or an answer that is not HTTP, will not pass.
  const transient = code === undefined || /^E(CONN|HOST|NET|PIPE|TIMEDOUT|AI_AGAIN)/.test(code);
  const unreached = /^E(CONNREFUSED|HOST|NET|TIMEDOUT|AI_AGAIN)/.test(code ?? "");
  const hint = HINTS.find(([codes]) => codes.test(code ?? ""))?.[1] ?? "";
  return new ServerError(`cannot reach ${server.origin}: ${why}${hint}`, { transient, unreached, cause: error });
}

function refusalOf(server: URL, { statusCode: status = 0, headers }: IncomingMessage, body: unknown): Error {
  const said = (body as { message?: unknown } | undefined)?.message;
  const message = typeof said === "string" ? said : `${server.origin} answered with HTTP ${status}; is it a master?`;
  const transient = TRANSIENT_STATUSES.includes(status);
  if (status === 401) return new InputError(`${server.origin}: ${message}; give the key with --key or SPINNERET_KEY`);
  const retryAfterMs = status === 429 ? 1000 * (Number(headers["retry-after"]) || 0) : 0;
  return status < 500 && !transient ? new InputError(message) : new ServerError(message, { transient, retryAfterMs });
}
