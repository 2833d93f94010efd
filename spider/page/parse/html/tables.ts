// The rules for tags in a table. Each function returns true if the tag is to be processed again, in the new mode.
import { Keyword, Name, Trait } from "../flat/layout";
import { endTagInBody, startTagInBody } from "./body";
import { addMarker, clearToMarker } from "./formatting";
import { closeTemplate, insertHeadContent, resetMode } from "./head";
import { insertTag, openImplied, openTag, tagSays } from "./insert";
import { has, NO_ELEMENT } from "./nodes";
import { closeFound, findName, findTrait, isHtml, NOT_OPEN, pop, Stack } from "./stack";
import { Mode, State, Tag, tagIs } from "./state";

function isInTableScope(name: i32): bool {
  return findName(name, Trait.tableScope) !== NOT_OPEN;
}

/** Closes what is misplaced in the current table, section or row. */
function clearMisplaced(): void {
  while (!has(Stack.current, Trait.fosters | Trait.tableScope)) pop();
}

/** Takes the result of a search. If it has found an element, closes that and goes on in `mode`. */
function leave(index: i32, mode: Mode): bool {
  if (closeFound(index)) State.mode = mode;
  return index !== NOT_OPEN;
}

function closeTable(): bool {
  if (!closeFound(findName(Name.table, Trait.tableScope))) return false;
  resetMode();
  return true;
}

function closeSection(): bool {
  return leave(findTrait(Trait.tableSection, Trait.tableScope), Mode.inTable);
}

function closeRow(): bool {
  return leave(findName(Name.tr, Trait.tableScope), Mode.inTableBody);
}

/** Closes a cell or the caption. */
function closeContent(): bool {
  const closes =
    State.mode === Mode.inCell
      ? leave(findTrait(Trait.cell, Trait.tableScope), Mode.inRow)
      : leave(findName(Name.caption, Trait.tableScope), Mode.inTable);
  if (closes) clearToMarker();
  return closes;
}

export function closeColumnGroup(): bool {
  return leave(isHtml(Stack.current, Name.colgroup) ? Stack.top : NOT_OPEN, Mode.inTable);
}

/** In a cell or the caption. */
export function startTagInContent(): bool {
  if (tagIs(Trait.tablePart)) return closeContent();
  startTagInBody();
  return false;
}

export function endTagInContent(): bool {
  const name = Tag.number;
  if (!tagIs(Trait.tablePart) && name !== Name.table) {
    if (name !== Name.body && name !== Name.html) endTagInBody();
    return false;
  }
  if (State.mode === Mode.inCaption)
    return (name === Name.caption || name === Name.table) && closeContent() && name === Name.table;
  if (!tagIs(Trait.cell | Trait.fosters) || !isInTableScope(name)) return false;
  return closeContent() && !tagIs(Trait.cell);
}

/** Directly in a table, a section or a row. */
export function startTagInTable(): bool {
  const name = Tag.number;
  if (tagIs(Trait.tablePart)) return startPart();
  if (name === Name.table) return closeTable();
  if (name === Name.script || name === Name.style || name === Name.template) insertHeadContent();
  else if (name === Name.input && tagSays(Name.type, Keyword.hidden)) insertTag();
  else if (name === Name.form) {
    if (State.form === NO_ELEMENT && State.openTemplates === 0) State.form = insertTag();
  } else {
    State.fostering = true;
    startTagInBody();
    State.fostering = false;
  }
  return false;
}

function startPart(): bool {
  const name = Tag.number;
  const isCell = tagIs(Trait.cell);
  if (State.mode === Mode.inRow) return isCell ? openPart(Mode.inCell) : closeRow();
  if (State.mode === Mode.inTableBody) {
    if (name === Name.tr) return openPart(Mode.inRow);
    return isCell ? openImpliedPart(Name.tr, Mode.inRow) : closeSection();
  }
  if (name === Name.caption) return openPart(Mode.inCaption);
  if (name === Name.colgroup) return openPart(Mode.inColumnGroup);
  if (name === Name.col) return openImpliedPart(Name.colgroup, Mode.inColumnGroup);
  return tagIs(Trait.tableSection) ? openPart(Mode.inTableBody) : openImpliedPart(Name.tbody, Mode.inTableBody);
}

function openPart(mode: Mode): bool {
  clearMisplaced();
  openTag();
  if (mode === Mode.inCell || mode === Mode.inCaption) addMarker();
  State.mode = mode;
  return false;
}

function openImpliedPart(name: i32, mode: Mode): bool {
  clearMisplaced();
  openImplied(name);
  State.mode = mode;
  return true;
}

export function endTagInTable(): bool {
  const name = Tag.number;
  if (tagIs(Trait.fosters)) return endPart();
  if (name === Name.template) closeTemplate();
  else if (!tagIs(Trait.tablePart) && name !== Name.body && name !== Name.html) {
    State.fostering = true;
    endTagInBody();
    State.fostering = false;
  }
  return false;
}

/** The end tag of a table, a section or a row. */
function endPart(): bool {
  const name = Tag.number;
  if (name !== Name.table && !isInTableScope(name)) return false;
  if (State.mode === Mode.inRow) return closeRow() && name !== Name.tr;
  if (State.mode === Mode.inTableBody) return closeSection() && name === Name.table;
  closeTable();
  return false;
}

export function startTagInColumnGroup(): bool {
  if (Tag.number === Name.html) startTagInBody();
  else if (Tag.number === Name.col) insertTag();
  else if (Tag.number === Name.template) insertHeadContent();
  else return closeColumnGroup();
  return false;
}

export function endTagInColumnGroup(): bool {
  if (Tag.number === Name.template) closeTemplate();
  else if (Tag.number !== Name.col) return closeColumnGroup() && Tag.number !== Name.colgroup;
  return false;
}
