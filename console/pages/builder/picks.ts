// What a click does to a rule.
import type { Document, Element } from "domhandler";
import type { Field, Follow, Rule, Source } from "./draft.ts";
import { alikeBoth, membersOf, seriesOf, withPeers } from "./tree/alike.ts";
import { guessName, guessSource, unusedName } from "./tree/guess.ts";
import { childrenOf, lineOf, parentOf, select, siblingOf, textOf } from "./tree/page.ts";
import { selectorFor } from "./tree/selector.ts";
import { stepsOf, tagOf } from "./tree/steps.ts";

const INLINE = /^(a|span|b|i|em|strong|small|code|img|button|label|p)$/;
const TAG_LIKE = /tag|label|chip|badge|categor|keyword|crumb/;

export function membersIn(page: Document, rule: Rule): Element[] {
  return rule.each ? select(rule.each, page) : [];
}

/** The elements that the crawler will read for it. */
export function foundBy(page: Document, rule: Rule, source: Field | Follow): Element[] {
  const limit = "all" in source && !source.all ? 1 : Infinity;
  return (source.inList ? membersIn(page, rule) : [page]).flatMap((scope) =>
    select(source.selector, scope).slice(0, limit),
  );
}

/** The member that it stands in, or else the one just before it where a member goes on in a sibling, as `dt` does in `dd`. */
function homeOf(element: Element, members: Element[]): { member: Element; sibling?: Element } | null {
  const [line, known] = [lineOf(element), new Set(members)];
  const member = line.find((one) => known.has(one));
  if (member) return { member };
  const sibling = line.find((one) => known.has(siblingOf(one, "prev")!));
  const continued = members
    .map((one) => siblingOf(one, "next"))
    .filter((next) => next?.name === sibling?.name && !known.has(next!));
  return sibling && continued.length > members.length / 2 ? { member: siblingOf(sibling, "prev")!, sibling } : null;
}

function sourceFor(page: Document, members: Element[], elements: Element[]): Source {
  const home = homeOf(elements[0]!, members);
  if (!home) return { selector: selectorFor(elements, page), inList: false };
  const scope = home.sibling ?? home.member;
  const inner = selectorFor(
    elements.filter((one) => lineOf(one).includes(scope)),
    scope,
  );
  return { selector: home.sibling ? `+ ${tagOf(scope)} ${inner}`.replace(" :scope", "") : inner, inList: true };
}

/** A nameless wrapper that holds all of its parent's text stands for the parent. */
export function meantBy(element: Element): Element {
  const parent = parentOf(element);
  const isWrapper = /^(span|b|i|em|strong|font)$/.test(element.name) && stepsOf(element)[0]!.css === element.name;
  const isWhole =
    parent && parent.name !== "body" && childrenOf(parent).length === 1 && textOf(parent) === textOf(element);
  return isWrapper && isWhole ? meantBy(parent) : element;
}

export function addField(page: Document, rule: Rule, element: Element, given?: Partial<Field>): Rule {
  const members = membersIn(page, rule);
  const name = unusedName(
    given?.name ?? guessName(element, homeOf(element, members)?.member),
    rule.fields.map((field) => field.name),
  );
  const field = {
    ...sourceFor(page, members, [element]),
    ...guessSource(element),
    all: false,
    required: false,
    ...given,
    name,
  };
  return { ...rule, fields: [...rule.fields, field] };
}

/** Makes these the rule's list, or with none ends it. Fields and links keep their elements, and get selectors to suit. */
export function withList(page: Document, rule: Rule, wanted: Element[]): Rule {
  const each = wanted.length > 0 ? selectorFor(wanted, page) : "";
  const members = each ? select(each, page) : [];
  const moved = <Kind extends Field | Follow>(source: Kind, among: Element[]): Kind => {
    const found = foundBy(page, rule, source);
    const inside = found.filter((one) => homeOf(one, among));
    if (found.length === 0 || (inside.length === 0 && !source.inList))
      return { ...source, inList: source.inList && each !== "" };
    const several = !("all" in source) || source.all;
    return {
      ...source,
      ...sourceFor(page, among, (inside.length > 0 ? inside : found).slice(0, several ? Infinity : 1)),
    };
  };
  const follows = rule.follows.map((follow) => moved(follow, follow.rule ? members : []));
  return { ...rule, each, fields: rule.fields.map((field) => moved(field, members)), follows };
}

/** One item for each of a field's values, in the place of one item with them all. */
export function spread(page: Document, rule: Rule, field: Field, values = foundBy(page, rule, field)): Rule {
  const fields = rule.fields.map((one) => (one === field ? { ...one, all: false } : one));
  return withList(page, { ...rule, fields }, withPeers(membersOf(values)));
}

/** The rule after a click on something like a value that it has, or null if it has none like it. */
export function addAlike(page: Document, rule: Rule, element: Element): Rule | null {
  const members = membersIn(page, rule);
  const home = homeOf(element, members)?.member;
  for (const field of rule.fields.toReversed()) {
    const model = foundBy(page, rule, field).find((one) => !home || homeOf(one, members)?.member === home);
    const alike = model && alikeBoth(model, element);
    if (!alike) continue;
    if (field.inList && !home) return spread(page, rule, field, alike);
    const cards = membersOf(alike);
    const bare = cards.every((card, index) => textOf(card) === textOf(alike[index]!));
    const isRow =
      INLINE.test(cards[0]!.name) || TAG_LIKE.test(field.name) || (rule.fields.length > 1 && cards[0]!.name !== "dt");
    if (!rule.each && !(bare && isRow)) return spread(page, rule, field, alike);
    const others = rule.fields.filter((one) => one !== field).map(({ name }) => name);
    const name = /^(tag|image|label|author|link|keyword)$/.test(field.name)
      ? unusedName(`${field.name}s`, others)
      : field.name;
    const values = home ? alike.filter((one) => homeOf(one, members)?.member === home) : alike;
    const all = { ...field, ...sourceFor(page, members, values), name, all: true };
    return { ...rule, fields: rule.fields.map((one) => (one === field ? all : one)) };
  }
  return null;
}

export function nextPageFollow(page: Document, link: Element): Follow {
  // A pager often stands both above and below the list.
  const selector = selectorFor([link], page, ({ attribs }) => attribs.href === link.attribs.href);
  return { selector, inList: false, rule: "", joins: false };
}

/** Follows the link and those like it, into the rule of that name. */
export function seriesFollow(page: Document, rule: Rule, link: Element, into: string): Follow {
  const members = membersIn(page, rule);
  const links = homeOf(link, members) ? [link] : seriesOf(link).filter(({ attribs }) => attribs.href);
  return { ...sourceFor(page, homeOf(link, members) ? members : [], links), rule: into, joins: true };
}

/** The same field, taken from the element around its own. Null where it can go no further. */
export function widerField(page: Document, rule: Rule, field: Field): Field | null {
  const members = membersIn(page, rule);
  const parents = [...new Set(foundBy(page, rule, field).map(parentOf))].filter((one) => one !== null);
  if (!parents[0] || (field.inList && !homeOf(parents[0], members))) return null;
  const source = sourceFor(page, field.inList ? members : [], field.all ? parents : [parents[0]]);
  return { ...field, ...source, ...guessSource(parents[0]) };
}
