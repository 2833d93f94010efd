// parse5, mended in the few places where it departs from the standard and from browsers. html.test.ts has a case for each.
import { html, Parser, Token } from "parse5";
import { adapter } from "parse5-htmlparser2-tree-adapter";

const { NS, TAG_ID, SPECIAL_ELEMENTS } = html;
const { CHARACTER, WHITESPACE_CHARACTER, NULL_CHARACTER } = Token.TokenType;
const IN_ROW = 13;
const SECTIONS = [TAG_ID.TBODY, TAG_ID.THEAD, TAG_ID.TFOOT];

class ReferenceParser extends Parser {
  constructor(options) {
    super(options);
    const stack = this.openElements;
    // An SVG or MathML element that is called <tr> or <select> is no such thing.
    const push = stack.push.bind(stack);
    stack.push = (element, id) => {
      const keepsId = element.namespace === NS.HTML || SPECIAL_ELEMENTS[element.namespace].has(id);
      push(element, keepsId ? id : TAG_ID.UNKNOWN);
    };
    // A template ends the scope of a table.
    const inTableScope = (ids) => {
      const ends = [...ids, TAG_ID.HTML, TAG_ID.TABLE, TAG_ID.TEMPLATE];
      const index = this.#innermost((element, id) => element.namespace === NS.HTML && ends.includes(id));
      return ids.includes(stack.tagIDs[index]);
    };
    stack.hasInTableScope = (id) => inTableScope([id]);
    stack.hasTableBodyContextInTableScope = () => inTableScope(SECTIONS);
  }

  #innermost(test) {
    const { items, tagIDs, stackTop } = this.openElements;
    return items.findLastIndex((element, index) => index <= stackTop && test(element, tagIDs[index]));
  }

  _endTagOutsideForeignContent(token) {
    const { items, tagIDs } = this.openElements;
    // The end tag of a section that is not open does not close the row.
    if (
      this.insertionMode === IN_ROW &&
      SECTIONS.includes(token.tagID) &&
      !this.openElements.hasInTableScope(token.tagID)
    )
      return;
    // From inside HTML, no end tag closes the SVG or MathML element that holds it.
    const special = this.#innermost((element, id) => this._isSpecialElement(element, id));
    const isHolder = special >= 0 && items[special].namespace !== NS.HTML && tagIDs[special] === token.tagID;
    const isStray = isHolder && this.#innermost((_, id) => id === token.tagID) === special;
    super._endTagOutsideForeignContent(isStray ? { ...token, tagID: TAG_ID.UNKNOWN, tagName: "" } : token);
  }

  /** `&#13;` is white space. */
  onCharacter(token) {
    if (!token.chars.includes("\r")) return super.onCharacter(token);
    for (const [chars] of token.chars.matchAll(/\r+|[^\r]+/g)) {
      if (chars[0] === "\r") this.onWhitespaceCharacter({ ...token, type: WHITESPACE_CHARACTER, chars });
      else super.onCharacter({ ...token, type: CHARACTER, chars });
    }
  }

  /** In SVG and MathML, each NUL becomes a U+FFFD of its own. */
  onNullCharacter(token) {
    for (const chars of token.chars) super.onNullCharacter({ ...token, type: NULL_CHARACTER, chars });
  }
}

export const referenceTree = (markup) => ReferenceParser.parse(markup, { treeAdapter: adapter });
