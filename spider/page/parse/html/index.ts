// The HTML parser. This folder is AssemblyScript, which the build compiles to WebAssembly: unlike JavaScript, that is
// fast from the first page. ../flat/parser.ts drives it.
import { resetBody } from "./body";
import { resetFormatting } from "./formatting";
import { Counts } from "./insert";
import { Listing, listElements } from "./listing";
import { allocate, Page } from "./memory";
import { nameCount } from "./names";
import { resetStack, Stack } from "./stack";
import { resetState, State } from "./state";
import { tokenize } from "./tokenizer";

export { reserve } from "./memory";
export { addTrait } from "./names";

/** The last row of a parse. */
@unmanaged
class Summary {
  rows: usize;
  uses: usize;
  nameCount: i32;
  shownChars: i32;
  deepest: i32;
  mayHaveShadowRoot: i32;
  repeatedAttributes: i32;
}

/** Parses the page for which room was last reserved. */
export function parse(hasNul: bool): Summary {
  Page.hasNul = hasNul;
  Counts.elements = Counts.repeatedAttributes = 0;
  resetState();
  resetStack();
  resetFormatting();
  resetBody();
  tokenize();
  listElements();
  const summary = changetype<Summary>(allocate(offsetof<Summary>()));
  summary.rows = Listing.rows;
  summary.uses = Listing.uses;
  summary.nameCount = nameCount();
  summary.shownChars = Listing.shownChars;
  summary.deepest = Stack.deepest;
  summary.mayHaveShadowRoot = State.mayHaveShadowRoot ? 1 : 0;
  summary.repeatedAttributes = Counts.repeatedAttributes;
  return summary;
}
