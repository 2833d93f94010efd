// A site may put a login's token into its own links and forms. So the token becomes a placeholder before a response is
// read, and the placeholder becomes the present token as a request is sent. Keys and hashes then outlast a renewal.
// forged-token.ts deals with pages that spell the placeholder themselves.
import type { Reading } from "../../spider/reading.ts";
import { fileReference, linkKey, TOKEN_PLACEHOLDER, withFilesRenamed } from "../../spider/request.ts";
import { mapTexts } from "../../spider/task/load/plain.ts";
import type { FetchResponse } from "../ports/fetcher.ts";
import { type Lease, targetOf } from "../ports/frontier.ts";
import { isTextType, maskedBody } from "./masked-body.ts";
import { TOKEN_FORMS } from "./placeholders.ts";
import { hideInJson, MIN_HIDDEN_LENGTH, Redactor } from "./redactor.ts";

/** By HTTP or from Chrome. */
type Received = FetchResponse & { rendering?: object; navigation?: object };

/** Knows all the tokens that a process has had in a run, since a late answer holds an earlier one. */
export class TokenMask {
  readonly #redactor = new Redactor();
  readonly #standIns: ReadonlyMap<string, string> | undefined;
  /** JSON may have such a token as a number, where letters would break it. */
  #isNumeric = false;

  /** `standIns` has the words to use in place of the placeholders. */
  constructor(standIns?: ReadonlyMap<string, string>) {
    this.#standIns = standIns;
  }

  get isEmpty(): boolean {
    return this.#redactor.isEmpty;
  }

  add(token: string): void {
    const wordFor = (placeholder: string): string => this.#standIns?.get(placeholder) ?? placeholder;
    if (token.length < MIN_HIDDEN_LENGTH) return this.#redactor.addShortToken(token, wordFor(TOKEN_PLACEHOLDER));
    this.#isNumeric ||= /^\d+$/.test(token);
    for (const [placeholder, spell] of TOKEN_FORMS) this.#redactor.addSpellings(spell(token), wordFor(placeholder));
  }

  /** A download keeps its bytes, and so does any body that is no text. */
  async response<Response extends Received>(response: Response, lease: Lease): Promise<Response> {
    const { hide } = this.#redactor;
    const { kind } = targetOf(lease);
    const { headers, body, rendering, navigation } = response;
    const isText = kind === "sitemap" || (kind === "page" && isTextType(headers["content-type"] ?? "text/html"));
    return {
      ...response,
      ...hideInJson({ headers, rendering, navigation }, hide),
      body: isText && !this.#isNumeric ? await maskedBody(body, hide) : body,
    };
  }

  /** Catches a token that only reading brings out, as from a PDF or from HTML entities. */
  reading(reading: Reading): Reading {
    const { hide } = this.#redactor;
    if (reading.kind === "redirect") return { ...reading, url: hide(reading.url) };
    if (!("links" in reading)) return reading;
    const renamed = new Map<string, string>();
    const links = reading.links.map((found) => {
      const { url, body, carry, headers } = found;
      const parts = { url, body, carry, ...(headers && { headers }) };
      const masked = mapTexts(parts, hide) as typeof parts;
      if (JSON.stringify(masked) === JSON.stringify(parts)) return found;
      const link = { ...found, ...masked };
      if (link.kind === "file") renamed.set(fileReference(found), fileReference(link));
      return { ...link, key: linkKey(link) };
    });
    if (reading.kind === "failed" || !renamed.size) return { ...reading, links };
    return { ...reading, links, items: hideInJson(reading.items, (text) => withFilesRenamed(text, renamed)) };
  }
}
