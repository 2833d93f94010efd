// The names of tags and attributes, by the numbers that a flat tree has for them.
import { foreignContent } from "parse5";
import { UNSEEN } from "../../tree.ts";
import { Name, Trait } from "./layout.ts";

const BLOCKS = `address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer header
  hgroup main menu nav ol p search section summary ul`;
const HEADINGS = "h1 h2 h3 h4 h5 h6";
const INLINE_VOIDS = "area br embed img keygen wbr";
const HEAD_CONTENT = "base basefont bgsound link meta noframes script style template title";
const TABLE_PARTS = "caption col colgroup tbody td tfoot th thead tr";
const STYLES = "b big code em i nobr s small strike strong tt u";

const TAGS_BY_TRAIT: Record<keyof typeof Trait, string> = {
  special: `${BLOCKS.replace(/dialog|search/g, "")} ${HEADINGS} ${INLINE_VOIDS} ${HEAD_CONTENT} ${TABLE_PARTS} applet body
    button dd dt form frame frameset head hr html iframe input li listing marquee noembed noscript object param plaintext
    pre select source table textarea track xmp`,
  scope: "applet caption html marquee object table td template th",
  listScope: "ol ul",
  buttonScope: "button",
  tableScope: "html table template",
  impliedEnd: "dd dt li optgroup option p rb rp rt rtc",
  fosters: "table tbody tfoot thead tr",
  heading: HEADINGS,
  formatting: `a font ${STYLES}`,
  block: BLOCKS,
  inlineVoid: INLINE_VOIDS,
  headContent: HEAD_CONTENT,
  tablePart: TABLE_PARTS,
  tableSection: "tbody tfoot thead",
  cell: "td th",
  template: "template",
  leavesForeign: `${STYLES} ${HEADINGS} blockquote body br center dd div dl dt embed head hr img li listing menu meta ol p pre
    ruby span sub sup table ul var`,
  unseen: [...UNSEEN].join(" "),
};

/** Numbers names as they come, in lower case but for SVG's tags. It is shared by the pages of one parser. */
export class Names {
  readonly texts: string[] = [];
  readonly numbers = new Map<string, number>();
  readonly #inSvg: number[] = [];

  constructor(addTrait: (name: number, trait: number) => void) {
    for (let number = 0; number in Name; number++) this.add(Name[number]!.replace("_", "-"));
    for (const [trait, tags] of Object.entries(TAGS_BY_TRAIT))
      for (const tag of tags.split(/\s+/)) addTrait(this.add(tag), Trait[trait as keyof typeof Trait]);
  }

  /** Returns the name's number. */
  add(text: string): number {
    let number = this.numbers.get(text);
    if (number === undefined) {
      // As a property's key, a string compares by identity.
      const [key = text] = Object.keys(Object.defineProperty(Object.create(null), text, { enumerable: true }));
      this.numbers.set(key, (number = this.texts.push(key) - 1));
    }
    return number;
  }

  inSvg(number: number): number {
    const text = this.texts[number]!;
    return (this.#inSvg[number] ??= this.add(foreignContent.SVG_TAG_NAMES_ADJUSTMENT_MAP.get(text) ?? text));
  }
}
