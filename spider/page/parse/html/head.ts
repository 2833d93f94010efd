// The elements of the head, which may stand elsewhere too, and the mode that follows from the open elements.
import { HTML, Name, Trait } from "../flat/layout";
import { addMarker, clearToMarker } from "./formatting";
import { contentOf, insertTag, openTag, tagHas } from "./insert";
import { append, Element, has, kindOf } from "./nodes";
import { closeFrom, elementAt, findName, findTrait, HTML_INDEX, NOT_OPEN, Stack } from "./stack";
import { Mode, newRoot, State, Tag } from "./state";

/** The tokenizer reads the element's content and its end tag. */
export function insertRawTag(): void {
  State.rawElement = insertTag();
}

/** For a tag with the trait `headContent`. */
export function insertHeadContent(): void {
  const name = Tag.number;
  if (name === Name.template) openTemplate();
  else if (name === Name.script || name === Name.style || name === Name.title || name === Name.noframes) insertRawTag();
  else insertTag();
}

function openTemplate(): void {
  if (tagHas(Name.shadowrootmode)) State.mayHaveShadowRoot = true;
  append(openTag(), newRoot());
  addMarker();
  State.openTemplates++;
  State.framesetOk = false;
  setTemplateMode(Mode.inTemplate);
}

/** Each template keeps its mode in place of a name for its content. */
export function setTemplateMode(mode: Mode): void {
  State.mode = mode;
  contentOf(elementAt(findTrait(Trait.template, 0))).name = mode;
}

export function closeTemplate(): void {
  if (State.openTemplates === 0) return;
  closeFrom(findTrait(Trait.template, 0));
  clearToMarker();
  State.openTemplates--;
  resetMode();
}

export function resetMode(): void {
  State.mode = Mode.afterHead;
  for (let index = Stack.top; index > HTML_INDEX; index--) {
    const mode = modeInside(elementAt(index));
    if (mode === Mode.initial) continue;
    State.mode = mode;
    return;
  }
}

/** `initial` for an element that decides nothing. */
function modeInside(element: Element): Mode {
  if (kindOf(element) !== HTML) return Mode.initial;
  if (has(element, Trait.cell)) return Mode.inCell;
  if (has(element, Trait.tableSection)) return Mode.inTableBody;
  switch (element.name) {
    case Name.select:
      return findName(Name.table, Trait.template) === NOT_OPEN ? Mode.inSelect : Mode.inSelectInTable;
    case Name.tr:
      return Mode.inRow;
    case Name.caption:
      return Mode.inCaption;
    case Name.colgroup:
      return Mode.inColumnGroup;
    case Name.table:
      return Mode.inTable;
    case Name.template:
      return contentOf(element).name;
    case Name.head:
      return Mode.inHead;
    case Name.body:
      return Mode.inBody;
    case Name.frameset:
      return Mode.inFrameset;
    default:
      return Mode.initial;
  }
}
