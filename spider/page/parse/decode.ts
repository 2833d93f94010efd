import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { getEncoding } from "encoding-sniffer/sniffer";
import type { ContentKind } from "../content.ts";

const PRESCAN_BYTES = 1024;
const MAX_HEAD_BYTES = 64 * 1024;

export interface Decoded {
  text: string;
  /** The Encoding standard's name, in lower case. */
  encoding: string;
}

/** The byte order mark decides, then the header, then the markup; what declares nothing is UTF-8. */
export function decode(body: Uint8Array, kind: ContentKind, charset: string | null): Decoded {
  const encoding =
    getBOMEncoding(body) ??
    normalizeEncoding(charset ?? "") ??
    getEncoding(body, { defaultEncoding: "utf-8", maxBytes: declarationBytes(body, kind) }).toLowerCase();
  return { text: legacyHookDecode(body, encoding), encoding };
}

/** How far into the body a declaration of the charset counts. */
function declarationBytes(body: Uint8Array, kind: ContentKind): number {
  const start = Buffer.from(body.buffer, body.byteOffset, Math.min(body.length, MAX_HEAD_BYTES));
  if (kind === "xml") return start.indexOf(">") + 1;
  if (kind !== "html" && kind !== "xhtml") return 0;
  // A browser that meets a <meta> later in the head than its prescan reached starts the page again.
  return Math.max(PRESCAN_BYTES, start.toString("latin1").search(/<\/head|<body/i));
}
