// Matches the common CSS selectors on a flat page, with the results of css-select and without a tree of objects.
import { compile } from "css-select";
import { AttributeAction, type AttributeSelector, isTraversal, type Selector, SelectorType } from "css-what";
import { Element } from "domhandler";
import nthCheck from "nth-check";
import type { FlatPage } from "../parse/flat/page.ts";

const YES = 1;
const NO = 2;

/** One search of one scope. */
class Search {
  readonly page: FlatPage;
  readonly scope: number;
  readonly end: number;
  /** Every element that the selector names must come after this one. Under `<html>`, it may name `<html>` itself. */
  readonly floor: number;
  readonly #answers: Uint8Array[] = [];

  constructor(page: FlatPage, scope: number) {
    this.page = page;
    this.scope = scope;
    this.end = page.end(scope);
    this.floor = page.parent(scope) === 0 ? 0 : scope;
  }

  /** What a combinator has found out about each element, so that the search takes linear time. */
  answers(combinator: number): Uint8Array {
    return (this.#answers[combinator] ??= new Uint8Array(this.end - this.floor));
  }
}

type Test = (index: number, search: Search) => boolean;

/** Returns a function that gives the next match below `scope`, and 0 after the last. Null if it cannot search that scope. */
export type FlatSelect = (page: FlatPage, scope: number) => (() => number) | null;

/** Returns null for a selector that needs the tree of objects. */
export function compileFlatSelector(alternatives: Selector[][]): FlatSelect | null {
  let combinators = 0;
  const tests = alternatives.map((tokens) => compileChain(tokens, () => combinators++));
  if (!tests.every((test) => test !== null)) return null;
  const test = anyOf(tests);
  const namesScope = alternatives.some(([first]) => isTraversal(first!) || isScope(first));
  const name = nameOfMatches(alternatives)?.toLowerCase();

  return (page, scope) => {
    if (namesScope && page.parent(scope) === 0) return null;
    const number = name === undefined ? null : page.numberOf(name);
    if (number === undefined) return () => 0;
    const search = new Search(page, scope);
    const { end } = search;
    let index = scope;
    return () => {
      for (;;) {
        index = number === null ? index + 1 : page.nextNamed(number, index, end);
        if (index >= end) return 0;
        if (test(index, search)) return index;
      }
    };
  };
}

/** The tag name that every match has, if the selector says so. */
export function nameOfMatches([tokens = [], ...others]: Selector[][]): string | null {
  const last = tokens.slice(tokens.findLastIndex(isTraversal) + 1);
  return others.length === 0 ? (last.find((token) => token.type === SelectorType.Tag)?.name ?? null) : null;
}

function isScope(token: Selector | undefined): boolean {
  return token?.type === SelectorType.Pseudo && token.name === "scope";
}

/** Compounds with combinators between them. */
function compileChain(tokens: Selector[], newCombinator: () => number): Test | null {
  const place = tokens.findLastIndex(isTraversal);
  const own = compileCompound(tokens.slice(place + 1));
  if (place < 0 || !own) return own;
  const { type } = tokens[place]!;
  const before = tokens.slice(0, place);
  if (before.length === 0 || (before.length === 1 && isScope(before[0]))) {
    if (type !== SelectorType.Child) return type === SelectorType.Descendant ? own : null;
    return (index, search) => search.page.parent(index) === search.scope && own(index, search);
  }
  const left = compileChain(before, newCombinator);
  const goesUp = type === SelectorType.Descendant || type === SelectorType.Child;
  const repeats = type === SelectorType.Descendant || type === SelectorType.Sibling;
  if (!left || !(goesUp || repeats || type === SelectorType.Adjacent)) return null;
  const isRelated = relatedTo(left, goesUp, repeats, newCombinator());
  return (index, search) => own(index, search) && isRelated(index, search);
}

/** Tests the parent or the previous sibling, or with `repeats` any ancestor or earlier sibling. */
function relatedTo(test: Test, goesUp: boolean, repeats: boolean, combinator: number): Test {
  const step = (page: FlatPage, index: number): number => (goesUp ? page.parent(index) : page.previous(index));
  return (index, search) => {
    const { page, floor } = search;
    const answers = search.answers(combinator);
    let answer = NO;
    let last = step(page, index);
    for (; last > floor; last = step(page, last)) {
      answer = answers[last - floor] || (test(last, search) ? YES : repeats ? 0 : NO);
      if (answer !== 0) break;
    }
    answer ||= NO;
    if (last > floor) answers[last - floor] = answer;
    for (let passed = step(page, index); passed !== last; passed = step(page, passed)) answers[passed - floor] = answer;
    return answer === YES;
  };
}

function compileCompound(tokens: Selector[]): Test | null {
  const tests = tokens.map(compileSimple);
  if (tests.length === 0 || !tests.every((test) => test !== null)) return null;
  return tests.reduce((first, second) => (index, search) => first(index, search) && second(index, search));
}

function anyOf(tests: Test[]): Test {
  return tests.reduce((first, second) => (index, search) => first(index, search) || second(index, search));
}

function compileSimple(token: Selector): Test | null {
  if (token.type === SelectorType.Universal) return token.namespace === null ? () => true : null;
  if (token.type === SelectorType.Attribute) return compileAttribute(token);
  if (token.type === SelectorType.Tag) {
    const name = token.name.toLowerCase();
    return (index, { page }) => page.name(index) === name;
  }
  if (token.type !== SelectorType.Pseudo) return null;
  const { name, data } = token;
  if (name === "first-child") return (index, { page }) => page.previous(index) === 0;
  if (name === "last-child") return (index, { page }) => page.end(index) === page.end(page.parent(index));
  if (name === "nth-child" && typeof data === "string") {
    const fits = nthCheck(data);
    return (index, { page }) => fits(page.position(index));
  }
  if ((name !== "not" && name !== "is") || !Array.isArray(data)) return null;
  const tests = data.map(compileCompound);
  if (!tests.every((test) => test !== null)) return null;
  const test = anyOf(tests);
  return name === "is" ? test : (index, search) => !test(index, search);
}

/** css-select judges the value, on an element that holds nothing else. */
function compileAttribute(token: AttributeSelector): Test {
  const name = token.name.toLowerCase();
  if (token.action === AttributeAction.Exists) return (index, { page }) => page.hasAttribute(index, name);
  let value: string | undefined;
  const holder = new Element("", Object.defineProperty({}, name, { get: () => value }));
  const test = compile([[{ ...token }]]);
  const passesWithout = test(holder);
  return (index, { page }) => {
    value = page.attribute(index, name);
    return value === undefined ? passesWithout : test(holder);
  };
}
