// Hands each token to the rules of the current insertion mode.
import { COMMENT, DOCTYPE, Name, Trait } from "../flat/layout";
import { endTagInBody, startTagInBody } from "./body";
import { isInForeignElement, takesEndTag, takesStartTag } from "./foreign";
import { closeTemplate, insertHeadContent, setTemplateMode } from "./head";
import { insert } from "./insert";
import { append, newSpan } from "./nodes";
import { endTagAfterBody, endTagBeforeBody, moveToBody, startTagAfterBody, startTagBeforeBody } from "./outside";
import { endTagInSelect, startTagInSelect } from "./select";
import { elementAt, HTML_INDEX } from "./stack";
import { Mode, State, Tag, tagIs } from "./state";
import { endTagInColumnGroup, endTagInContent, endTagInTable } from "./tables";
import { startTagInColumnGroup, startTagInContent, startTagInTable } from "./tables";
import { endText } from "./text";

export function addStartTag(): void {
  endText();
  if (isInForeignElement() && takesStartTag()) return;
  while (startTagInMode()) continue;
}

export function addEndTag(): void {
  endText();
  if (isInForeignElement() && takesEndTag()) return;
  while (endTagInMode()) continue;
}

/** Returns true if the tag is to be processed again, in the new mode. */
function startTagInMode(): bool {
  const mode = State.mode;
  if (mode === Mode.inBody) {
    startTagInBody();
    return false;
  }
  if (mode < Mode.inBody) return startTagBeforeBody();
  if (mode <= Mode.inCaption) return startTagInContent();
  if (mode === Mode.inTemplate) return startTagInTemplate();
  if (mode <= Mode.inRow) return startTagInTable();
  if (mode === Mode.inColumnGroup) return startTagInColumnGroup();
  return mode <= Mode.inSelectInTable ? startTagInSelect() : startTagAfterBody();
}

function endTagInMode(): bool {
  const mode = State.mode;
  if (mode === Mode.inBody || mode === Mode.inTemplate) {
    if (mode === Mode.inBody || Tag.number === Name.template) endTagInBody();
    return false;
  }
  if (mode < Mode.inBody) return endTagBeforeBody();
  if (mode <= Mode.inCaption) return endTagInContent();
  if (mode <= Mode.inRow) return endTagInTable();
  if (mode === Mode.inColumnGroup) return endTagInColumnGroup();
  return mode <= Mode.inSelectInTable ? endTagInSelect() : endTagAfterBody();
}

/** A template's first tag decides what it is a part of. */
function startTagInTemplate(): bool {
  if (tagIs(Trait.headContent)) {
    insertHeadContent();
    return false;
  }
  if (Tag.number === Name.col) setTemplateMode(Mode.inColumnGroup);
  else if (Tag.number === Name.tr) setTemplateMode(Mode.inTableBody);
  else if (tagIs(Trait.cell)) setTemplateMode(Mode.inRow);
  else setTemplateMode(tagIs(Trait.tablePart) ? Mode.inTable : Mode.inBody);
  return true;
}

export function addComment(start: i32, end: i32): void {
  endText();
  const comment = newSpan(COMMENT, start, end);
  const mode = isInForeignElement() ? Mode.inBody : State.mode;
  if (mode === Mode.afterBody) append(elementAt(HTML_INDEX), comment);
  else if (mode === Mode.afterAfterBody || mode === Mode.afterAfterFrameset) append(State.document, comment);
  else insert(comment);
}

/** The stretch is the whole declaration. */
export function addDoctype(start: i32, end: i32): void {
  endText();
  if (State.mode !== Mode.initial) return;
  State.doctype = newSpan(DOCTYPE, start, end);
  insert(State.doctype);
  State.mode = Mode.beforeHtml;
}

export function endPage(): void {
  endText();
  while (State.openTemplates > 0) closeTemplate();
  while (State.mode < Mode.inBody) moveToBody();
}
