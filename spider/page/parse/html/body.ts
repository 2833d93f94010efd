// The rules for tags in the body.
import { Keyword, MATHML, Name, SVG, Trait } from "../flat/layout";
import { openForeign } from "./foreign";
import { activate, addMarker, clearToMarker, closeFormatting, closeOrdinary } from "./formatting";
import { deactivate, findActive, reopenFormatting } from "./formatting";
import { closeTemplate, insertHeadContent, insertRawTag } from "./head";
import { isQuirksDoctype } from "./host";
import { insertTag, openImplied, openTag, tagSays } from "./insert";
import { traitsOf } from "./names";
import { detach, Element, has, NO_ATTRIBUTE, NO_ELEMENT } from "./nodes";
import { closeFound, closeFrom, closeImplied, closeParagraph, elementAt, findName, findTrait } from "./stack";
import { HTML_INDEX, isHtml, NOT_OPEN, pop, remove, Stack } from "./stack";
import { Mode, NO_DOCTYPE, NO_NAME, State, Tag, tagIs } from "./state";

const BODY_INDEX = HTML_INDEX + 1;

function isInScope(name: i32): bool {
  return findName(name, Trait.scope) !== NOT_OPEN;
}

function openInline(): Element {
  reopenFormatting();
  return openTag();
}

function openBlock(): Element {
  closeParagraph();
  return openTag();
}

export function startTagInBody(): void {
  if (tagIs(Trait.formatting)) openFormatting();
  else if (tagIs(Trait.block)) openBlock();
  else if (tagIs(Trait.inlineVoid)) {
    reopenFormatting();
    insertTag();
    State.framesetOk = false;
  } else if (tagIs(Trait.heading)) {
    closeParagraph();
    if (has(Stack.current, Trait.heading)) pop();
    openTag();
  } else if (tagIs(Trait.headContent)) insertHeadContent();
  else if (!tagIs(Trait.tablePart)) startTagByName();
}

function openFormatting(): void {
  const name = Tag.number;
  const earlier = name === Name.a ? findActive(name) : NO_ELEMENT;
  if (earlier !== NO_ELEMENT) {
    closeFormatting(name);
    remove(earlier);
    deactivate(earlier);
  } else if (name === Name.nobr) {
    reopenFormatting();
    if (isInScope(name)) closeFormatting(name);
  }
  activate(openInline());
}

function startTagByName(): void {
  switch (Tag.number) {
    case Name.head:
    case Name.frame:
      return;
    case Name.html:
      return addAttributes(HTML_INDEX);
    case Name.frameset:
      return openFrameset();
    case Name.form:
      return openForm();
    case Name.input:
      reopenFormatting();
      insertTag();
      State.framesetOk = State.framesetOk && tagSays(Name.type, Keyword.hidden);
      return;
    case Name.param:
    case Name.source:
    case Name.track:
      insertTag();
      return;
    case Name.noembed:
    case Name.noscript:
      return insertRawTag();
    case Name.plaintext:
      State.rawElement = openBlock();
      return;
    case Name.option:
    case Name.optgroup:
      if (isHtml(Stack.current, Name.option)) pop();
      openInline();
      return;
    case Name.rb:
    case Name.rtc:
    case Name.rp:
    case Name.rt:
      if (isInScope(Name.ruby)) closeImplied(Tag.number === Name.rp || Tag.number === Name.rt ? Name.rtc : NO_NAME);
      openTag();
      return;
    case Name.svg:
    case Name.math:
      reopenFormatting();
      return openForeign(Tag.number === Name.svg ? SVG : MATHML);
    default:
      if (takesContentTag()) State.framesetOk = false;
      else openInline();
  }
}

/** The tags after which a page can no longer turn out to be a frameset. Returns false for any other. */
function takesContentTag(): bool {
  switch (Tag.number) {
    case Name.li:
    case Name.dd:
    case Name.dt:
      closeListItem();
      openBlock();
      break;
    case Name.pre:
    case Name.listing:
      openBlock();
      State.skipsNewline = true;
      break;
    case Name.body:
      if (hasBody()) addAttributes(BODY_INDEX);
      break;
    case Name.button:
      closeFound(findName(Name.button, Trait.scope));
      openInline();
      break;
    case Name.applet:
    case Name.marquee:
    case Name.object:
      openInline();
      addMarker();
      break;
    case Name.table:
      if (findName(Name.p, Trait.scope | Trait.buttonScope) !== NOT_OPEN && !isInQuirksMode()) closeParagraph();
      openTag();
      State.mode = Mode.inTable;
      break;
    case Name.hr:
      closeParagraph();
      insertTag();
      break;
    case Name.image:
      Tag.number = Name.img;
      Tag.traits = traitsOf(Name.img);
      startTagInBody();
      break;
    case Name.xmp:
      closeParagraph();
      reopenFormatting();
      insertRawTag();
      break;
    case Name.textarea:
    case Name.iframe:
      insertRawTag();
      break;
    case Name.select:
      openInline();
      State.mode = State.mode === Mode.inBody || State.mode === Mode.inTemplate ? Mode.inSelect : Mode.inSelectInTable;
      break;
    default:
      return false;
  }
  return true;
}

function isInQuirksMode(): bool {
  return State.doctype === NO_DOCTYPE || isQuirksDoctype(State.doctype.start, State.doctype.end);
}

function hasBody(): bool {
  return Stack.top >= BODY_INDEX && isHtml(elementAt(BODY_INDEX), Name.body);
}

/** The ends of the lists of <html> and <body>, so that many such tags take linear time. */
let lastOfHtml = NO_ATTRIBUTE;
let lastOfBody = NO_ATTRIBUTE;

export function resetBody(): void {
  lastOfHtml = lastOfBody = NO_ATTRIBUTE;
}

/** A second <html> or <body> gives its attributes to the first. */
function addAttributes(index: i32): void {
  if (State.openTemplates > 0 || Tag.attributes === NO_ATTRIBUTE) return;
  const element = elementAt(index);
  let last = index === HTML_INDEX ? lastOfHtml : lastOfBody;
  if (last === NO_ATTRIBUTE) last = element.attributes;
  if (last === NO_ATTRIBUTE) element.attributes = Tag.attributes;
  else {
    while (last.next !== NO_ATTRIBUTE) last = last.next;
    last.next = Tag.attributes;
  }
  if (index === HTML_INDEX) lastOfHtml = Tag.attributes;
  else lastOfBody = Tag.attributes;
}

function openFrameset(): void {
  if (!State.framesetOk || !hasBody()) return;
  detach(elementAt(BODY_INDEX));
  closeFrom(BODY_INDEX);
  openTag();
  State.mode = Mode.inFrameset;
}

function openForm(): void {
  if (State.openTemplates > 0) openBlock();
  else if (State.form === NO_ELEMENT) State.form = openBlock();
}

function closeListItem(): void {
  for (let index = Stack.top; index > HTML_INDEX; index--) {
    const element = elementAt(index);
    if (!has(element, Trait.special)) continue;
    const name = element.name;
    if (Tag.number === Name.li ? name === Name.li : name === Name.dd || name === Name.dt) return closeFrom(index);
    if (name !== Name.address && name !== Name.div && name !== Name.p) return;
  }
}

export function endTagInBody(): void {
  const name = Tag.number;
  if (tagIs(Trait.formatting)) return closeFormatting(name);
  switch (name) {
    case Name.p:
      if (closeParagraph()) return;
      openImplied(Name.p);
      return pop();
    case Name.li:
      closeFound(findName(name, Trait.scope | Trait.listScope));
      return;
    case Name.br:
      Tag.attributes = NO_ATTRIBUTE;
      return startTagInBody();
    case Name.body:
    case Name.html:
      if (isInScope(Name.body)) State.mode = name === Name.body ? Mode.afterBody : Mode.afterAfterBody;
      return;
    case Name.form:
      return closeForm();
    case Name.template:
      return closeTemplate();
    case Name.applet:
    case Name.marquee:
    case Name.object:
      if (closeFound(findName(name, Trait.scope))) clearToMarker();
      return;
    case Name.button:
    case Name.dd:
    case Name.dt:
    case Name.listing:
    case Name.pre:
      closeFound(findName(name, Trait.scope));
      return;
    default:
      if (tagIs(Trait.block)) closeFound(findName(name, Trait.scope));
      else if (tagIs(Trait.heading)) closeFound(findTrait(Trait.heading, Trait.scope));
      else closeOrdinary(name);
  }
}

function closeForm(): void {
  const index = findName(Name.form, Trait.scope);
  if (State.openTemplates > 0) {
    closeFound(index);
    return;
  }
  const form = State.form;
  State.form = NO_ELEMENT;
  if (form === NO_ELEMENT || index === NOT_OPEN) return;
  closeImplied(NO_NAME);
  remove(form);
}
