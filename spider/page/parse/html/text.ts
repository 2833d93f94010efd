// The rules for text, in every mode.
import { RAW_TEXT, TEXT, Trait } from "../flat/layout";
import { isInForeignContent } from "./foreign";
import { reopenFormatting } from "./formatting";
import { insert } from "./insert";
import { AMPERSAND, byteAt, Page } from "./memory";
import { append, has, NO_NODE, newSpan, takeFirstChild } from "./nodes";
import { moveToBody } from "./outside";
import { Stack } from "./stack";
import { Mode, State } from "./state";
import { closeColumnGroup } from "./tables";
import { afterNewline, spaceEnd, wordEnd } from "./white-space";

/** Takes the text between two tags. */
export function addText(from: i32, end: i32): void {
  let start = from;
  if (State.skipsNewline) {
    State.skipsNewline = false;
    start = afterNewline(start);
    if (start === end) return;
  }
  if (isInForeignContent()) addForeignText(TEXT, start, end);
  else if (Page.hasNul) addTextAroundNuls(start, end);
  else addCharacters(start, end);
}

/** A NUL stays, and reads as U+FFFD. */
export function addForeignText(kind: i32, start: i32, end: i32): void {
  insert(newSpan(kind, start, end));
  for (let at = start; at < end && State.framesetOk; at++) {
    if (kind === RAW_TEXT && byteAt(at) === AMPERSAND) State.framesetOk = false;
    const next = byteAt(at) === 0 ? at + 1 : spaceEnd(at, at + 1);
    if (next === at) State.framesetOk = false;
    else at = next - 1;
  }
}

/** A NUL is dropped, but like a letter it ends the head or a group of columns. */
function addTextAroundNuls(from: i32, end: i32): void {
  let start = from;
  for (let at = from; at < end; at++) {
    if (byteAt(at) !== 0) continue;
    if (at > start) addCharacters(start, at);
    while (!takesWords() && leaveMode()) continue;
    start = at + 1;
  }
  if (end > start) addCharacters(start, end);
}

function takesWords(): bool {
  return State.mode >= Mode.inBody && State.mode < Mode.afterBody && State.mode !== Mode.inColumnGroup;
}

function leaveMode(): bool {
  return State.mode === Mode.inColumnGroup ? closeColumnGroup() : moveToBody();
}

function addCharacters(from: i32, end: i32): void {
  const start = takesWords() ? from : addLeadingSpace(from, end);
  if (start === end) return;
  if (State.mode <= Mode.inTemplate) addInBody(start, end);
  else if (State.mode >= Mode.inSelect) insert(newSpan(TEXT, start, end));
  else if (has(Stack.current, Trait.fosters)) {
    if (spaceEnd(start, end) < end) State.tableTextHasWords = true;
    append(State.tableText, newSpan(TEXT, start, end));
  } else addInBody(start, end);
}

function addInBody(start: i32, end: i32): void {
  reopenFormatting();
  insert(newSpan(TEXT, start, end));
  if (State.framesetOk && spaceEnd(start, end) < end) State.framesetOk = false;
}

/** In a mode that takes only white space. Returns where the text begins that is left to another mode. */
function addLeadingSpace(start: i32, end: i32): i32 {
  let at = start;
  while (at < end && !takesWords()) {
    const mode = State.mode;
    const word = spaceEnd(at, end);
    if (word > at && mode >= Mode.inHead) {
      if (mode === Mode.afterBody || mode === Mode.afterAfterBody || mode === Mode.afterAfterFrameset)
        reopenFormatting();
      insert(newSpan(TEXT, at, word));
    }
    at = word === end || leaveMode() ? word : wordEnd(word, end);
  }
  return at;
}

/** Called before each token that is no text. */
export function endText(): void {
  State.skipsNewline = false;
  if (State.tableText.firstChild !== NO_NODE) placeTableText();
}

function placeTableText(): void {
  State.fostering = State.tableTextHasWords;
  if (State.tableTextHasWords) {
    reopenFormatting();
    State.framesetOk = false;
  }
  while (State.tableText.firstChild !== NO_NODE) insert(takeFirstChild(State.tableText));
  State.fostering = State.tableTextHasWords = false;
}
