import { isJsonObject, type Json } from "../../spider/json.ts";

/** A shorter value turns up in ordinary text by chance, so replacing it would spoil the data and give it away. */
export const MIN_HIDDEN_LENGTH = 8;
const START_LENGTH = 4;
/** Letters and digits, mixed, are no word or number, and from six on they seldom turn up by chance. */
const RANDOM_LOOKING = /^(?=.*\d)(?=.*[a-z]).{6,}$/i;
/** A parameter or a header that is named for a token, with a short value. */
const NAMED_TOKEN = /((?:token|session|session[-_]?id|\bsid|auth)=|Bearer )([^\s&;#"'<>\\]{1,21})(?![^\s&;#"'<>\\])/gi;
/** Comparisons may cost this many times a text's length. Only values and pages that were made to be slow need more. */
const EFFORT = { perCharacter: 64, spare: 100_000 };

/** Most tasks have nothing to hide, so their redactors share this table. */
const NO_STARTS = new Uint8Array(1 << 14);

/** Replaces known texts, in one pass however many there are. */
export class Redactor {
  readonly #standIns = new Map<string, string>();
  readonly #wholes = new Set<string>();
  /** Those that are hidden only as the value of a NAMED_TOKEN. */
  readonly #named = new Map<string, string>();
  /** By how a text starts, the longest first. */
  readonly #lengths = new Map<number, number[]>();
  /** A hash of each text's start, length and end, which rules out most candidates without a comparison. */
  readonly #outlines = new Set<number>();
  /** Rules out nearly every position without a look-up. */
  #mayStart = NO_STARTS;

  get isEmpty(): boolean {
    return this.#standIns.size + this.#named.size === 0;
  }

  /** Hides exactly this text. If it is added twice, the first replacement stays. */
  add(text: string, replacement: string): void {
    if (text.length < START_LENGTH || this.#standIns.has(text)) return;
    this.#standIns.set(text, replacement);
    const start = startOf(text, 0);
    const lengths = this.#lengths.get(start) ?? [];
    if (!lengths.includes(text.length)) lengths.push(text.length);
    this.#lengths.set(
      start,
      lengths.sort((a, b) => b - a),
    );
    this.#outlines.add(outlineOf(text, 0, text.length));
    if (this.#mayStart === NO_STARTS) this.#mayStart = new Uint8Array(NO_STARTS.length);
    this.#mayStart[start % this.#mayStart.length] = 1;
  }

  /** Hides this text, except as a part of a longer word or number. */
  addWhole(text: string, replacement: string): void {
    if (!this.#standIns.has(text)) this.#wholes.add(text);
    this.add(text, replacement);
  }

  /** Hides a value in every encoding in which sites commonly echo it, unless it is shorter than MIN_HIDDEN_LENGTH. */
  addValue(value: string, replacement: string): void {
    if (value.length < MIN_HIDDEN_LENGTH) return;
    this.addSpellings(value, replacement);
    for (const alphabet of ["base64", "base64url"] as const)
      this.add(Buffer.from(value).toString(alphabet).replace(/=+$/, ""), "***");
  }

  addToken(token: string, replacement: string): void {
    if (token.length < MIN_HIDDEN_LENGTH) this.addShortToken(token, replacement);
    else this.addValue(token, replacement);
  }

  /** Hides a token that is shorter than MIN_HIDDEN_LENGTH, but only where it can be told from ordinary text. */
  addShortToken(token: string, replacement: string): void {
    for (const spelling of spellingsOf(token)) {
      if (RANDOM_LOOKING.test(token)) this.addWhole(spelling, replacement);
      else this.#named.set(spelling, replacement);
    }
  }

  /** Hides a value as it is, and as URLs, JSON and HTML escape it. */
  addSpellings(value: string, replacement: string): void {
    for (const spelling of spellingsOf(value)) this.add(spelling, replacement);
  }

  readonly hide = (text: string): string => {
    const shown = this.#hideAnywhere(text);
    if (!this.#named.size) return shown;
    return shown.replace(NAMED_TOKEN, (_, name: string, value: string) => name + (this.#named.get(value) ?? value));
  };

  #hideAnywhere(text: string): string {
    let [shown, from] = ["", 0];
    let effort = EFFORT.spare + EFFORT.perCharacter * text.length;
    for (let at = 0; at + START_LENGTH <= text.length; at++) {
      const start = startOf(text, at);
      if (!this.#mayStart[start % this.#mayStart.length]) continue;
      for (const length of this.#lengths.get(start) ?? []) {
        const mayFit = at + length <= text.length && this.#outlines.has(outlineOf(text, at, length));
        if ((effort -= mayFit ? length : 1) < 0) return `${shown}${text.slice(from, at)}***`;
        if (!mayFit) continue;
        const found = text.slice(at, at + length);
        const replacement = this.#standIns.get(found);
        if (replacement === undefined) continue;
        if (this.#wholes.has(found) && /[a-z\d]/i.test(text.charAt(at - 1) + text.charAt(at + length))) continue;
        shown += text.slice(from, at) + replacement;
        from = at + length;
        at = from - 1;
        break;
      }
    }
    return shown + text.slice(from);
  }

  /** As `hide`, for a message that may quote a text cut off with "…" in the middle of a value. */
  readonly hideInMessage = (message: string): string => {
    const shown = this.hide(message);
    const cut = shown.lastIndexOf("…");
    if (cut < 0) return shown;
    for (const [text, replacement] of this.#standIns) {
      const at = shown.lastIndexOf(text.slice(0, MIN_HIDDEN_LENGTH), cut);
      if (at >= 0 && text.startsWith(shown.slice(at, cut))) return shown.slice(0, at) + replacement + shown.slice(cut);
    }
    return shown;
  };
}

function startOf(text: string, at: number): number {
  const pair = text.charCodeAt(at) * 31 + text.charCodeAt(at + 1);
  return (pair * 31 + text.charCodeAt(at + 2)) * 31 + text.charCodeAt(at + 3);
}

function outlineOf(text: string, at: number, length: number): number {
  return (startOf(text, at) * 1021 + length) ^ (startOf(text, at + length - START_LENGTH) << 7);
}

function spellingsOf(value: string): Set<string> {
  if (/^[\w.-]*$/.test(value)) return new Set([value]);
  const text = Buffer.from(value).toString();
  const component = encodeURIComponent(text);
  const strict = component.replace(/[!'()*]/g, (sign) => `%${hexOf(sign, 2).toUpperCase()}`);
  const inUrls = [
    component,
    component.replaceAll("'", "%27"),
    strict,
    strict.replaceAll("%2F", "/"),
    strict.replaceAll("%20", "+"),
    new URLSearchParams({ v: text }).toString().slice(2),
    encodeURI(text),
    // What the URL parser makes of a value that a site put into a link as it is.
    Object.assign(new URL("http://h"), { search: `?${text}` }).search.slice(1),
    Object.assign(new URL("http://h"), { pathname: `/${text}` }).pathname.slice(1),
  ].filter((spelling) => spelling.length >= text.length);
  const json = JSON.stringify(text).slice(1, -1);
  const ascii = json.replace(/[\u0080-\uffff]/g, (sign) => `\\u${hexOf(sign, 4)}`);
  return new Set([
    text,
    ...inUrls,
    ...inUrls.map((spelling) => spelling.replace(/%[\dA-F]{2}/g, (escape) => escape.toLowerCase())),
    ...inUrls.map(encodeURIComponent),
    json,
    JSON.stringify(json).slice(1, -1),
    ascii,
    ascii.replaceAll("/", "\\/"),
    json.replace(/[<>&]/g, (sign) => `\\u${hexOf(sign, 4)}`),
    // Gson and .NET escape the signs of base64 too.
    json.replaceAll("=", "\\u003d"),
    json.replaceAll("+", "\\u002B"),
    text.replaceAll("+", "&#x2B;"),
    ...[text, json].flatMap(inHtml),
    // A header's bytes are read one to a character.
    Buffer.from(text).toString("latin1"),
  ]);
}

function inHtml(text: string): string[] {
  const html = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return [html, ...["'", "&#39;", "&#x27;"].map((mark) => html.replaceAll('"', "&quot;").replaceAll("'", mark))];
}

function hexOf(sign: string, digits: number): string {
  return sign.charCodeAt(0).toString(16).padStart(digits, "0");
}

/** Names and numbers too, since a site's JSON may go into an item whole. */
export function hideInJson<Value>(value: Value, hide: (text: string) => string): Value {
  const walk = (part: Json): Json => {
    if (typeof part === "string") return hide(part);
    if (typeof part === "number") return hide(String(part)) === String(part) ? part : hide(String(part));
    if (Array.isArray(part)) return part.map(walk);
    if (!isJsonObject(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([name, member]) => [hide(name), walk(member)]));
  };
  return walk(value as Json) as Value;
}
