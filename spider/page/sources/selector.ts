// CSS selectors, through css-select, with replacements for its parts that take quadratic time.
import { isTraversal, parse, type Selector, SelectorType } from "css-what";
import { type Element, isTag, type ParentNode, type AnyNode } from "domhandler";
import { findElements } from "../tree.ts";
import { compileFlatSelector, nameOfMatches } from "./flat-selector.ts";
import { escapedHtml, type Finder, FlatMatch, type NodeMatch, treeOf } from "./match.ts";
import nthCheck from "nth-check";
import { compile, type Options } from "css-select";

/**
 * css-select's `compile`, except for `~`, for which that searches an element's earlier siblings anew each time. Here
 * the part before a `~` is tested once on each sibling. A `~` inside a pseudo-class is left to css-select.
 */
export function compileTokens(
  alternatives: Selector[][],
  options: Options<AnyNode, Element>,
  scope?: ParentNode,
): Test {
  const tests = alternatives.map((tokens): Test => {
    const place = tokens.findLastIndex(({ type }) => type === SelectorType.Sibling);
    const after = tokens.slice(place + 1);
    if (place < 0 || namesScope(after)) return compile([tokens], options, scope);
    const before: Selector[] =
      place > 0 ? tokens.slice(0, place) : [{ type: SelectorType.Pseudo, name: "scope", data: null }];
    const follows = followsMatch(compileTokens([before], options, scope));
    return compile([after], { ...options, relativeSelector: false, rootFunc: follows }, scope);
  });
  return tests.length === 1 ? tests[0]! : (element) => tests.some((test) => test(element));
}

function namesScope(tokens: Selector[]): boolean {
  return tokens.some(
    (token) =>
      token.type === SelectorType.Pseudo &&
      (token.name === "scope" || (Array.isArray(token.data) && token.data.some(namesScope))),
  );
}

function followsMatch(test: Test): Test {
  /** Whether an element or one before it passes the test. */
  const reached = new WeakMap<Element, boolean>();
  return (element) => {
    const passed: Element[] = [];
    let found: boolean | undefined;
    for (let node = element.prev; node && found === undefined; node = node.prev) {
      if (!isTag(node)) continue;
      found = reached.get(node) ?? (test(node) || undefined);
      passed.push(node);
    }
    for (const node of passed) reached.set(node, found ?? false);
    return found ?? false;
  };
}

interface Position {
  child: number;
  ofType: number;
  /** How many siblings there are in all (under `*`) and of each name. */
  totals: Map<string, number>;
}

const NTH = /^nth-(last-)?(child|of-type)$/;
const positions = new WeakMap<Element, Position>();

/**
 * css-select counts an element's siblings anew for each element, which is quadratic on a long table. This renames the
 * `:nth-…()` tokens, and returns the pseudo-classes that stand in for them.
 */
function replaceNth(alternatives: Selector[][], pseudos: Record<string, Test> = {}): Record<string, Test> {
  for (const token of alternatives.flat()) {
    if (token.type !== SelectorType.Pseudo) continue;
    const [, fromEnd, among] = NTH.exec(token.name) ?? [];
    if (Array.isArray(token.data)) replaceNth(token.data, pseudos);
    else if (among) {
      const fits = nthCheck(token.data ?? "");
      token.name = `${token.name} ${token.data}`;
      token.data = null;
      pseudos[token.name] = (element): boolean => {
        const { child, ofType, totals } = positionOf(element);
        const [index, total = 1] = among === "child" ? [child, totals.get("*")] : [ofType, totals.get(element.name)];
        return fits(fromEnd ? total - 1 - index : index);
      };
    }
  }
  return pseudos;
}

function positionOf(element: Element): Position {
  const totals = new Map<string, number>();
  const count = (name: string): number => {
    const before = totals.get(name) ?? 0;
    totals.set(name, before + 1);
    return before;
  };
  for (const sibling of positions.has(element) ? [] : (element.parent?.children ?? [])) {
    if (isTag(sibling)) positions.set(sibling, { child: count("*"), ofType: count(sibling.name), totals });
  }
  return positions.get(element) ?? { child: 0, ofType: 0, totals };
}

type Test = (element: Element) => boolean;
export type Select = (scope: NodeMatch) => Iterable<Element>;

const HINTS: [RegExp, string][] = [
  [/::text\b/, "leave out ::text, since a field takes an element's text by itself"],
  [/::attr\(/, 'write attribute = "name" beside the selector in place of ::attr(name)'],
  [/^\(*\.?\//, "this looks like an XPath, which goes under xpath"],
  [/^\$/, "this looks like a JSONPath, which goes under json_path"],
  [/:(first|last|eq|gt|lt|even|odd)(?![\w-])/, 'use :nth-child(), or all = true with the step "first" or "last"'],
  [/^[\w\s>]*\w:\w+$/, "there is no such pseudo-class, and a name with an XML prefix is written prefix|name"],
];

export interface SelectorOptions {
  /** A match may be left out if an earlier one links to the same page. */
  oncePerAddress?: boolean;
}

export function selectorFinder(selector: string, { oncePerAddress }: SelectorOptions = {}): Finder {
  const select = compileSelector(selector);
  const selectFlat = compileFlatSelector(joinPrefixes(parse(selector)));
  const staysInside = siblingReach(parse(selector)) === 0 && !selector.includes(":scope");
  return function* (scope, document) {
    let tree = treeOf(scope, document);
    if (tree instanceof FlatMatch && selectFlat) {
      const next = selectFlat(tree.page, tree.index);
      const addresses = oncePerAddress ? new Set<number>() : null;
      for (let index = next?.(); index; index = next!()) {
        const address = addresses ? tree.page.addressNumber(index) : 0;
        if (addresses?.has(address)) continue;
        if (address !== 0) addresses?.add(address);
        yield new FlatMatch(tree.page, index);
      }
      if (next) return;
    }
    const html = tree && staysInside && scope.kind === "node" ? escapedHtml(tree) : null;
    if (html) tree = treeOf({ kind: "text", text: html }, document);
    if (tree) for (const node of select(tree)) yield { kind: "node", node, xml: tree.xml };
  };
}

/** Under an element the whole selector lies inside it, unless it begins with `+` or `~` or names `:scope`. */
export function compileSelector(selector: string): Select {
  const build = (xmlMode: boolean, scope?: ParentNode): Test => {
    const tokens = joinPrefixes(parse(selector));
    return compileTokens(tokens, { xmlMode, pseudos: replaceNth(tokens) }, scope);
  };
  const [inHtml, inXml] = explained(selector, () => [build(false), build(true)] as const);
  const alternatives = parse(selector);
  const namesScope = selector.includes(":scope");
  const relative = namesScope || alternatives.some((tokens) => tokens.some(isTraversal));
  const reach = siblingReach(alternatives);
  const xmlName = nameOfMatches(joinPrefixes(alternatives));
  const htmlName = xmlName?.toLowerCase() ?? null;

  return function* ({ node, xml }) {
    // A compiled combinator remembers the ancestors that failed, which holds for one scope only.
    const test = relative && isTag(node) ? build(xml, node) : xml ? inXml : inHtml;
    if (namesScope && isTag(node) && test(node)) yield node;
    yield* findElements(node, test, xml ? xmlName : htmlName);
    for (let sibling = node.next, passed = 0; sibling && passed < reach; sibling = sibling.next) {
      if (!isTag(sibling)) continue;
      passed++;
      if (test(sibling)) yield sibling;
      yield* findElements(sibling, test);
    }
  };
}

/** How many of the scope's following siblings can hold a match. */
function siblingReach(alternatives: Selector[][]): number {
  const reaches = alternatives.map((tokens) => {
    const [first] = tokens;
    const steps = first?.type === SelectorType.Pseudo && first.name === "scope" ? tokens.slice(1) : tokens;
    if (steps[0]?.type !== SelectorType.Adjacent && steps[0]?.type !== SelectorType.Sibling) return 0;
    if (steps.some(({ type }) => type === SelectorType.Sibling)) return Infinity;
    return steps.filter(({ type }) => type === SelectorType.Adjacent).length;
  });
  return Math.max(...reaches);
}

/** The tree keeps names as written, so `dc|creator` is the element `dc:creator`. */
function joinPrefixes(alternatives: Selector[][]): Selector[][] {
  for (const token of alternatives.flat()) {
    if (token.type === SelectorType.Pseudo && Array.isArray(token.data)) joinPrefixes(token.data);
    if ((token.type === SelectorType.Tag || token.type === SelectorType.Attribute) && token.namespace) {
      if (token.namespace === "*") throw new Error("write the prefix that the document uses in place of *|");
      token.name = `${token.namespace}:${token.name}`;
      token.namespace = null;
    }
  }
  return alternatives;
}

function explained<Result>(selector: string, build: () => Result): Result {
  try {
    const ends = parse(selector).map((tokens) => tokens.at(-1));
    if (ends.length === 0 || ends.some((token) => !token || isTraversal(token))) throw new Error("it is incomplete");
    return build();
  } catch (error) {
    const why = HINTS.find(([sign]) => sign.test(selector))?.[1] ?? (error as Error).message;
    throw new Error(`${JSON.stringify(selector)} is not a CSS selector: ${why}`, { cause: error });
  }
}
