import { type html, Token } from "parse5";
import type { Name } from "./names.ts";
import type { Attributes } from "./nodes.ts";

/** A start tag for parse5, which makes parse5's list of attributes only if that is asked for. */
export class StartTag implements Token.TagToken {
  readonly type = Token.TokenType.START_TAG;
  readonly location = null;
  tagName: string;
  tagID: html.TAG_ID;
  selfClosing: boolean;
  ackSelfClosing = false;
  /** Whether an element has taken `attribs` for its own. */
  taken = false;
  readonly attribs: Attributes;
  #list: Token.Attribute[] | null = null;

  constructor(name: Name, attribs: Attributes, selfClosing: boolean) {
    this.tagName = name.text;
    this.tagID = name.id;
    this.selfClosing = selfClosing;
    this.attribs = attribs;
  }

  get attrs(): Token.Attribute[] {
    return (this.#list ??= Object.entries(this.attribs).map(([name, value]) => ({ name, value })));
  }
}

export function endTag({ text, id }: Name): Token.TagToken {
  const type = Token.TokenType.END_TAG;
  return { type, tagName: text, tagID: id, selfClosing: false, ackSelfClosing: false, attrs: [], location: null };
}
