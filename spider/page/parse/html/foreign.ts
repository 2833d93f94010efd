// The rules for tags in SVG and MathML.
import { HTML, Keyword, MATHML, Name, SVG, Trait } from "../flat/layout";
import { createElement, insert, tagHas, tagSays } from "./insert";
import { nameInSvg } from "./names";
import { has, kindOf } from "./nodes";
import { closeFrom, elementAt, pop, push, Stack } from "./stack";
import { HOLDS_HTML, HOLDS_TEXT, Tag, tagIs } from "./state";

const BOUNDARY = Trait.special | Trait.scope;

export function isInForeignElement(): bool {
  const kind = kindOf(Stack.current);
  return kind === SVG || kind === MATHML;
}

/** In such an element, and not in one that holds HTML. */
export function isInForeignContent(): bool {
  return isInForeignElement() && !has(Stack.current, HOLDS_HTML | HOLDS_TEXT);
}

export function openForeign(kind: i32): void {
  const name = kind === SVG ? nameInSvg(Tag.number) : Tag.number;
  const element = createElement(kind | (kind === SVG ? svgFlags(name) : mathFlags(name)), name, Tag.attributes);
  insert(element);
  if (!Tag.selfClosing) push(element);
}

function svgFlags(name: i32): i32 {
  return name === Name.foreignObject || name === Name.desc || name === Name.title ? BOUNDARY | HOLDS_HTML : 0;
}

function mathFlags(name: i32): i32 {
  if (name === Name.annotation_xml) return BOUNDARY | (tagSays(Name.encoding, Keyword.htmlEncoding) ? HOLDS_HTML : 0);
  const holdsText = name === Name.mi || name === Name.mo || name === Name.mn || name === Name.ms || name === Name.mtext;
  return holdsText ? BOUNDARY | HOLDS_TEXT : 0;
}

function leaveForeignContent(): void {
  while (isInForeignContent()) pop();
}

/** In a foreign element. Returns false if the tag is left to the rules for HTML. */
export function takesStartTag(): bool {
  const current = Stack.current;
  const name = Tag.number;
  if (has(current, HOLDS_HTML)) return false;
  if (has(current, HOLDS_TEXT) && name !== Name.mglyph && name !== Name.malignmark) return false;
  if (name === Name.svg && current.name === Name.annotation_xml && kindOf(current) === MATHML) return false;
  const isHtmlFont = name === Name.font && (tagHas(Name.color) || tagHas(Name.face) || tagHas(Name.size));
  if (isHtmlFont || tagIs(Trait.leavesForeign)) {
    leaveForeignContent();
    return false;
  }
  openForeign(kindOf(current));
  return true;
}

/** Like `takesStartTag`. */
export function takesEndTag(): bool {
  const name = Tag.number;
  if (name === Name.p || name === Name.br) {
    leaveForeignContent();
    return false;
  }
  const inSvg = nameInSvg(name);
  for (let index = Stack.top; kindOf(elementAt(index)) !== HTML; index--) {
    const element = elementAt(index);
    if (element.name !== (kindOf(element) === SVG ? inSvg : name)) continue;
    closeFrom(index);
    return true;
  }
  return false;
}
