// React streams a page with a fallback in the place of each slow part. The part follows in a hidden element, a segment,
// and a script moves it into place. The same moves are made here in the page's text, so that every source sees them.

export const PLACEHOLDER_START = '<template id="';
const HAS_PLACEHOLDER = new RegExp(`${PLACEHOLDER_START}[^"]{0,64}B:[\\da-f]+"`);
const TOKEN = /<!--(.*?)(?:-->|$)|<(\/?)([a-z][\w:-]*)((?:[^>=]+|="[^"]*"|=)*)>?/gis;
const ID = /\sid="([^"]{0,64}([BPS]):[\da-f]+)"/;
/** `$RC` and `$RR` fill a boundary, `$RS` fills a placeholder within a segment, and `$RX` leaves the fallback. */
const INSTRUCTION = /\$R([CRSX])\(\s*["']([^"']{1,80})["'](?:\s*,\s*["']([^"']{1,80})["'])?/g;
const RAW_TEXT = /^(script|style|textarea)$/;
const TABLE_START = "<table hidden>";

/** A stretch of the text: a placeholder with its fallback, or a segment with its hidden wrapper. */
interface Part {
  id: string;
  start: number;
  end: number;
}

interface Segment extends Part {
  contentStart: number;
  contentEnd: number;
  /** Its place among all parts. */
  index: number;
}

interface Stream {
  /** In the order of their starts. */
  parts: Part[];
  segments: Map<string, Segment>;
  /** The segment's id for each placeholder's. Null if the page has no instruction at all. */
  moves: Map<string, string> | null;
}

export function hasPlaceholder(text: string): boolean {
  // The first test is three times as fast, and most pages fail it.
  return text.includes("B:") && HAS_PLACEHOLDER.test(text);
}

/** The page with each streamed part in its place. Any other page is returned as it is. */
export function assembleStream(text: string): string {
  if (!hasPlaceholder(text)) return text;
  const { parts, segments, moves } = scan(text);
  const fillings = new Map<Part, Segment>();
  for (const part of parts) {
    if ("index" in part) continue;
    // React may be set up to send no inline scripts. It gives a segment the number of its placeholder.
    const segment = segments.get(moves ? (moves.get(part.id) ?? "") : part.id.replace(/[BP](?=:[\da-f]+$)/, "S"));
    if (!segment) continue;
    fillings.set(part, segment);
    segments.delete(segment.id);
  }
  const moved = new Set<Part>(fillings.values());
  const pieces: string[] = [];
  const pending = [{ at: 0, end: text.length, next: 0 }];
  for (let range = pending.at(-1); range; range = pending.at(-1)) {
    const part = parts[range.next++];
    if (!part || part.start >= range.end) {
      pieces.push(text.slice(range.at, range.end));
      pending.pop();
    } else if (part.start >= range.at && (fillings.has(part) || moved.has(part))) {
      pieces.push(text.slice(range.at, part.start));
      range.at = part.end;
      const segment = fillings.get(part);
      if (segment) pending.push({ at: segment.contentStart, end: segment.contentEnd, next: segment.index + 1 });
    }
  }
  return pieces.join("");
}

function scan(text: string): Stream {
  const stream: Stream = { parts: [], segments: new Map(), moves: null };
  const boundaries: { contentStart: number; placeholder?: Part }[] = [];
  let open = null as { segment: Segment; name: string; depth: number } | null;
  const closeSegment = (contentEnd: number, end = contentEnd): void => {
    if (open) stream.segments.set(open.segment.id, Object.assign(open.segment, { contentEnd, end }));
    open = null;
  };
  const past = (tag: string, at: number): number => (text.startsWith(tag, at) ? at + tag.length : at);
  TOKEN.lastIndex = 0;
  for (let token = TOKEN.exec(text); token; token = TOKEN.exec(text)) {
    const [, comment, closes, name = "", attributes = ""] = token;
    const [start, end] = [token.index, TOKEN.lastIndex];
    const [, id = "", kind] = ID.exec(attributes) ?? [];
    if (comment === "/$") {
      const placeholder = boundaries.pop()?.placeholder;
      if (placeholder) placeholder.end = start;
    } else if (comment !== undefined) {
      if (/^\$[?!~]?$/.test(comment)) boundaries.push({ contentStart: end });
    } else if (!closes && RAW_TEXT.test(name)) {
      const textEnd = text.indexOf(`</${name}`, end);
      TOKEN.lastIndex = textEnd < 0 ? text.length : textEnd;
      const script = name === "script" ? text.slice(end, TOKEN.lastIndex) : "";
      for (const [, verb, first = "", second = ""] of script.matchAll(INSTRUCTION)) {
        const [placeholder, segment] = verb === "S" ? [second, first] : [first, second];
        stream.moves ??= new Map();
        if (verb !== "X") stream.moves.set(placeholder, segment);
        // Markup from an editor may have left a tag of the segment open.
        if (segment === open?.segment.id) closeSegment(start);
      }
    } else if (name === "template" && (kind === "B" || kind === "P")) {
      const placeholder = { id, start, end: past("</template>", end) };
      stream.parts.push(placeholder);
      const boundary = boundaries.at(-1);
      const isFirst =
        boundary && start - boundary.contentStart < 200 && !text.slice(boundary.contentStart, start).trim();
      if (kind === "B" && isFirst) boundary.placeholder = placeholder;
    } else if (kind === "S") {
      const outer = name !== "table" && text.endsWith(TABLE_START, start) ? start - TABLE_START.length : start;
      closeSegment(outer);
      const segment = { id, start: outer, end, contentStart: end, contentEnd: end, index: stream.parts.length };
      stream.parts.push(segment);
      open = { segment, name, depth: 1 };
    } else if (name === open?.name && (open.depth += closes ? -1 : 1) === 0) {
      closeSegment(start, text.startsWith(TABLE_START, open.segment.start) ? past("</table>", end) : end);
    }
  }
  return stream;
}
