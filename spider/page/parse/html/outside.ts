// The rules before and after the body, and in a frameset. Each function returns true if the token is to be processed
// again, in the new mode.
import { Name, Trait } from "../flat/layout";
import { startTagInBody } from "./body";
import { closeTemplate, insertHeadContent, insertRawTag } from "./head";
import { insertTag, openImplied, openTag } from "./insert";
import { isHtml, pop, push, remove, Stack } from "./stack";
import { Mode, State, Tag, tagIs } from "./state";

/** Takes one step towards the body, for a token that belongs there. */
export function moveToBody(): bool {
  const mode = State.mode;
  if (mode >= Mode.inFrameset) return false;
  if (mode === Mode.beforeHtml) openImplied(Name.html);
  else if (mode === Mode.beforeHead) State.head = openImplied(Name.head);
  else if (mode === Mode.inHead) pop();
  else if (mode === Mode.afterHead) openImplied(Name.body);
  State.mode = min<Mode>(mode + 1, Mode.inBody);
  return true;
}

export function startTagBeforeBody(): bool {
  const mode = State.mode;
  const name = Tag.number;
  if (mode === Mode.beforeHtml && name === Name.html) {
    openTag();
    State.mode = Mode.beforeHead;
  } else if (mode <= Mode.beforeHtml) return moveToBody();
  else if (name === Name.html) startTagInBody();
  else if (name === Name.head) {
    if (mode !== Mode.beforeHead) return false;
    State.head = openTag();
    State.mode = Mode.inHead;
  } else if (mode === Mode.afterHead) return startTagAfterHead();
  else if (mode === Mode.inHead && tagIs(Trait.headContent)) insertHeadContent();
  else if (mode === Mode.inHead && name === Name.noscript) insertRawTag();
  else return moveToBody();
  return false;
}

function startTagAfterHead(): bool {
  if (Tag.number === Name.body) {
    openTag();
    State.framesetOk = false;
    State.mode = Mode.inBody;
  } else if (Tag.number === Name.frameset) {
    openTag();
    State.mode = Mode.inFrameset;
  } else if (tagIs(Trait.headContent)) {
    push(State.head);
    insertHeadContent();
    remove(State.head);
  } else return moveToBody();
  return false;
}

export function endTagBeforeBody(): bool {
  const name = Tag.number;
  if (State.mode === Mode.initial || name === Name.body || name === Name.html || name === Name.br) return moveToBody();
  if (name === Name.head && State.mode !== Mode.afterHead) return moveToBody();
  if (name === Name.template) closeTemplate();
  return false;
}

/** After the body, or in or after a frameset. */
export function startTagAfterBody(): bool {
  const name = Tag.number;
  if (name === Name.html) startTagInBody();
  else if (State.mode < Mode.inFrameset) return moveToBody();
  else if (name === Name.noframes) insertRawTag();
  else if (State.mode === Mode.inFrameset && name === Name.frameset) openTag();
  else if (State.mode === Mode.inFrameset && name === Name.frame) insertTag();
  return false;
}

export function endTagAfterBody(): bool {
  const mode = State.mode;
  if (Tag.number === Name.html && (mode === Mode.afterBody || mode === Mode.afterFrameset)) State.mode = mode + 1;
  else if (Tag.number === Name.frameset && mode === Mode.inFrameset) {
    pop();
    if (!isHtml(Stack.current, Name.frameset)) State.mode = Mode.afterFrameset;
  } else return moveToBody();
  return false;
}
