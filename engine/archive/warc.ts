// An archive as WARC 1.1 (ISO 28500:2017).
import { hash, randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { ArchiveRecord, SentRequest } from "./record.ts";

type Fields = Record<string, string | undefined>;

export interface WarcInfo {
  task: string;
  runId: number;
  /** One gzip member a record, as a `.warc.gz` has. */
  compressed: boolean;
}

/** They describe the body as it travelled, and it is kept with its codings undone. */
const FRAMING = /^(content-(encoding|length|md5|digest)|transfer-encoding|digest|repr-digest)$/i;
const HTML = "text/html; charset=utf-8";
const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

export async function* encodeWarc(records: AsyncIterable<ArchiveRecord>, info: WarcInfo): AsyncGenerator<Uint8Array> {
  const pack = (bytes: Buffer): Promise<Buffer> | Buffer => (info.compressed ? promisify(gzip)(bytes) : bytes);
  const infoId = newId();
  // Not before the first record has been read, so that a wrong blob store is an error and not half a file.
  let opening: Buffer | null = warcinfo(infoId, info);
  for await (const record of records) {
    const shared = { "WARC-Date": record.fetchedAt, "WARC-Warcinfo-ID": infoId, ...target(record.request.url) };
    const parts = record.rendering || record.navigation ? rendered(record, shared) : exchanged(record, shared);
    if (opening) yield await pack(opening);
    opening = null;
    for (const part of parts) yield await pack(part);
  }
  if (opening) yield await pack(opening);
}

function warcinfo(id: string, { task, runId }: WarcInfo): Buffer {
  const about = {
    software: "Spinneret",
    format: "WARC File Format 1.1",
    conformsTo: "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
    isPartOf: task,
    description: `run ${runId}`,
  };
  const fields = { "WARC-Record-ID": id, "WARC-Date": new Date().toISOString() };
  return warcRecord("warcinfo", "application/warc-fields", fields, Buffer.from(linesOf(about)));
}

function* exchanged({ request, status, headers, body, bodiless }: ArchiveRecord, shared: Fields): Generator<Buffer> {
  const id = newId();
  const kept = Object.entries(headers).map(([name, value]) => [FRAMING.test(name) ? `x-crawler-${name}` : name, value]);
  const head = linesOf({ ...(Object.fromEntries(kept) as Fields), "content-length": String(body.length) });
  const fields = {
    ...shared,
    "WARC-Record-ID": id,
    "WARC-Payload-Digest": digestOf(body),
    "WARC-Truncated": bodiless && "unspecified",
  };
  const start = `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? "Unknown"}\r\n${head}\r\n`;
  yield warcRecord("response", "application/http;msgtype=response", fields, Buffer.from(start, "latin1"), body);
  yield requestRecord(request, { ...shared, "WARC-Concurrent-To": id });
}

/** A DOM is not what the site sent, so it is a `resource` and never a `response`. */
function* rendered(record: ArchiveRecord, shared: Fields): Generator<Buffer> {
  const { request, status, headers, body, rendering, navigation } = record;
  const id = newId();
  const beside = { ...shared, "WARC-Concurrent-To": id };
  const facts = JSON.stringify({ status, headers, url: rendering?.url, navigates_to: navigation?.url });
  if (rendering) yield contentRecord("resource", HTML, { ...shared, "WARC-Record-ID": id }, body);
  const own = rendering ? beside : { ...shared, "WARC-Record-ID": id };
  yield warcRecord("metadata", "application/json", own, Buffer.from(facts));
  yield requestRecord(request, beside);
  for (const snapshot of rendering?.snapshots ?? [])
    yield contentRecord("conversion", HTML, { ...shared, "WARC-Refers-To": id }, Buffer.from(snapshot));
  for (const { url, text } of rendering?.captured ?? [])
    yield contentRecord("resource", "application/json", { ...beside, ...target(url) }, Buffer.from(text));
}

function requestRecord({ method, url, headers, body }: SentRequest, fields: Fields): Buffer {
  const [, host, path = "/"] = /^https?:\/\/([^/]*)([^#]*)/.exec(uriOf(url)) ?? [];
  const bytes = Buffer.from(body ?? "");
  const own = Object.entries(headers).filter(([name]) => !/^(host|content-length|transfer-encoding)$/i.test(name));
  const length = body === null ? undefined : String(bytes.length);
  const start = `${method} ${path} HTTP/1.1\r\n${linesOf({ Host: host, ...Object.fromEntries(own), "Content-Length": length })}\r\n`;
  const all = { ...fields, "WARC-Payload-Digest": digestOf(bytes) };
  return warcRecord("request", "application/http;msgtype=request", all, Buffer.from(start), bytes);
}

function contentRecord(type: string, contentType: string, fields: Fields, content: Uint8Array): Buffer {
  return warcRecord(type, contentType, { ...fields, "WARC-Payload-Digest": digestOf(content) }, content);
}

function warcRecord(type: string, contentType: string, fields: Fields, ...parts: Uint8Array[]): Buffer {
  const block = Buffer.concat(parts);
  const head = linesOf({
    "WARC-Type": type,
    "WARC-Record-ID": newId(),
    ...fields,
    "WARC-Block-Digest": digestOf(block),
    "Content-Type": contentType,
    "Content-Length": String(block.length),
  });
  return Buffer.concat([Buffer.from(`WARC/1.1\r\n${head}\r\n`), block, Buffer.from("\r\n\r\n")]);
}

/** No text of a site can start a line of its own. */
function linesOf(fields: Fields): string {
  const line = ([name, value]: [string, string | undefined]): string =>
    value === undefined ? "" : `${`${name}: ${value}`.replace(/[\r\n]+/g, " ")}\r\n`;
  return Object.entries(fields).map(line).join("");
}

function target(url: string): Fields {
  return { "WARC-Target-URI": uriOf(url) };
}

function uriOf(url: string): string {
  return url.replace(/[^!-~]+/g, (signs) => Buffer.from(signs).toString("hex").toUpperCase().replace(/../g, "%$&"));
}

function newId(): string {
  return `<urn:uuid:${randomUUID()}>`;
}

/** SHA-1 in base 32, which is what indexes and replay tools compare. */
function digestOf(bytes: Uint8Array): string {
  const digits = BigInt(`0x${hash("sha1", bytes)}`)
    .toString(32)
    .padStart(32, "0");
  return `sha1:${digits.replace(/./g, (digit) => BASE32[Number.parseInt(digit, 32)]!)}`;
}
