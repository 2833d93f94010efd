// The rules for tags in a <select>. Each function returns true if the tag is to be processed again, in the new mode.
import { Name, Trait } from "../flat/layout";
import { startTagInBody } from "./body";
import { closeTemplate, insertHeadContent, resetMode } from "./head";
import { insertTag, openTag } from "./insert";
import { closeFrom, elementAt, findName, isHtml, NOT_OPEN, pop, Stack } from "./stack";
import { Mode, State, Tag, tagIs } from "./state";

function closeSelect(): void {
  closeFrom(findName(Name.select, 0));
  resetMode();
}

function closeCurrent(name: i32): void {
  if (isHtml(Stack.current, name)) pop();
}

function belongsToTable(): bool {
  const isPart = tagIs(Trait.fosters | Trait.cell) || Tag.number === Name.caption;
  return isPart && State.mode === Mode.inSelectInTable;
}

export function startTagInSelect(): bool {
  const name = Tag.number;
  if (belongsToTable() || name === Name.input || name === Name.keygen || name === Name.textarea) {
    closeSelect();
    return true;
  }
  if (name === Name.select) closeSelect();
  else if (name === Name.html) startTagInBody();
  else if (name === Name.script || name === Name.template) insertHeadContent();
  else if (name === Name.option || name === Name.optgroup || name === Name.hr) {
    closeCurrent(Name.option);
    if (name !== Name.option) closeCurrent(Name.optgroup);
    if (name === Name.hr) insertTag();
    else openTag();
  }
  return false;
}

export function endTagInSelect(): bool {
  const name = Tag.number;
  if (belongsToTable() && findName(name, Trait.tableScope) !== NOT_OPEN) {
    closeSelect();
    return true;
  }
  if (name === Name.select) closeSelect();
  else if (name === Name.template) closeTemplate();
  else if (name === Name.option) closeCurrent(name);
  else if (name === Name.optgroup) {
    if (isHtml(elementAt(Stack.top - 1), name)) closeCurrent(Name.option);
    closeCurrent(name);
  }
  return false;
}
