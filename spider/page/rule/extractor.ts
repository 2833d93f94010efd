// Compiles fields: each finds matches with its source, reads their values, and applies its steps.
import { InputError } from "../../input-error.ts";
import { asText, type Json, type JsonObject } from "../../json.ts";
import { type Extractor, type Field, findsRows, isSpread, type Source } from "../../rule.ts";
import { atKey, type RuleLocation, within } from "./key-path.ts";
import { type Match, members } from "../sources/match.ts";
import { compileSource } from "../sources/source.ts";
import type { NumberOrigin } from "../steps/decimal-mark.ts";
import { compileNumberField } from "../steps/number-field.ts";
import { compileStep, HIDING_STEPS, LIST_STEPS } from "../steps/steps.ts";
import { spreadInto } from "./spread.ts";
import { compileValue, type Purpose, wantsOnlyPages } from "./value.ts";
import type { Visit } from "./visit.ts";
import { fileLink, fileReference } from "../../request.ts";
import { normalizeUrl } from "../../url.ts";

/** Requests a download for each URL in `value`, and returns the file references in their place. */
function requestFiles(value: Json, visit: Visit): Json {
  if (Array.isArray(value)) return value.flatMap((member) => requestFiles(member, visit) ?? []);
  const target = typeof value === "string" && value.trim() ? visit.document.resolve(value) : null;
  if (target?.protocol !== "http:" && target?.protocol !== "https:") return null;
  const link = fileLink(normalizeUrl(target, []));
  visit.addLink(link);
  return fileReference(link);
}

export type Extract<Result> = (scope: Match, visit: Visit) => Result;

export interface Usage {
  purpose: Purpose;
  /** Whether a JSON array that the source names stands for its members. */
  spread: boolean;
  /** Whether it is read once for a page, so that its values in the snapshots can be joined. */
  once?: boolean;
}

/** Each compile function adds the paths of its sources to `probes`. */
export function compileFields(
  fields: Field[],
  place: RuleLocation,
  probes: string[],
  once = false,
): Extract<JsonObject> {
  const compiled = fields.map(
    (field) => [field.name, compileExtractor(field, within(place, field.name), probes, asField(field, once))] as const,
  );
  const extractAll: Extract<JsonObject> = (scope, visit) =>
    Object.fromEntries(compiled.map(([name, extract]) => [name, extract(scope, visit)]));
  if (!fields.some(isSpread)) return extractAll;
  return (scope, visit) => spreadInto(extractAll(scope, visit), fields, visit.document.page.request.carry);
}

/** The scopes that an `each` finds; without one, the page. */
export function compileEach(each: Source | null, place: RuleLocation, probes: string[]): Extract<Iterable<Match>> {
  const find = compileSource(each, place.key);
  if (each) probes.push(place.probe);
  return function* (scope, visit) {
    let found = false;
    for (const match of members(find(scope, visit.document))) {
      if (match.kind === "json" && match.value === null) continue;
      found = true;
      yield match;
    }
    visit.probe(place.probe, found);
  };
}

export function compileExtractor(
  extractor: Extractor,
  place: RuleLocation,
  probes: string[],
  { purpose, spread, once = false }: Usage = asField(extractor, false),
): Extract<Json> {
  const { all, required, fallback } = extractor;
  probes.push(place.probe);
  const find = compileSource(extractor.source, place.key, { oncePerAddress: wantsOnlyPages(extractor, purpose) });
  const findsLists = spread && extractor.source?.kind !== "selector";
  const read = compileReader(extractor, place, probes, purpose, once && !all);
  const steps = extractor.steps.map((written, index) => {
    const key = `${place.key}.post_process[${index}]`;
    const step = atKey(key, () => compileStep(written));
    if (extractor.fields.length > 0 && !LIST_STEPS.has(step.name)) {
      throw new InputError(`${key}: ${step.name} works on text, so it belongs on one of the nested fields`);
    }
    if (findsRows(extractor.source) && !LIST_STEPS.has(step.name)) {
      throw new InputError(`${key}: ${step.name} works on text, so it belongs on a field with column or label`);
    }
    return step;
  });
  const hidden = steps.some(({ name }) => HIDING_STEPS.has(name));
  const quote = hidden ? (): string => "it" : excerpt;
  const numbers = compileNumberField(extractor, steps);

  return (scope, visit) => {
    const matches = find(scope, visit.document);
    let values: Json[] = [];
    const origins: NumberOrigin[] = [];
    for (const match of findsLists ? members(matches) : matches) {
      const { missingCount } = visit;
      const value = read(match, visit);
      // In a snapshot, a member that lacks a required value was still being drawn.
      if (value === null || (visit.recording && visit.missingCount > missingCount)) continue;
      if (typeof value === "string") visit.spend(value.length);
      else if (match.kind === "node" && match.row) visit.spend(charsIn(value));
      if (match.kind === "json" && match.detected) visit.noteDetected(place.probe, match.detected);
      values.push(numbers ? numbers.valueOf(match, value) : value);
      if (numbers) origins.push(numbers.originOf(match, visit.document));
      if (!all) break;
    }
    if (once) visit.recording?.remember(place.probe, values);
    if (once && visit.history) values = visit.history.recall(place.probe, values, extractor);

    let value = all ? values : (values[0] ?? null);
    let rejection: string | null = null;
    for (const { name, apply } of steps) {
      const before = value;
      if (before !== null) value = apply(before, { visit, field: place.probe, origins, hidden });
      if (isEmpty(value) && !isEmpty(before)) rejection = `was found, but the step ${name} rejected ${quote(before)}`;
    }
    // The steps work on the address, and so can choose which file is fetched.
    if (extractor.type === "file") value = requestFiles(value, visit);

    visit.probe(place.probe, values.length > 0 && rejection === null);
    if (!isEmpty(value)) {
      if (extractor.fields.length === 0) visit.foundCount++;
      return value;
    }
    if (fallback !== null) return fallback;
    if (required) visit.miss(`${place.probe} ${rejection ?? (values.length > 0 ? "is empty" : "was not found")}`);
    return value;
  };
}

/** Counts without building the text, which spans can make huge. */
function charsIn(value: Json): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  return Object.values(value).reduce<number>((sum, member) => sum + charsIn(member), 0);
}

export function isEmpty(value: Json): boolean {
  return value === null || value === "" || (Array.isArray(value) && value.every((member) => member === ""));
}

function asField({ all, fields }: Extractor, once: boolean): Usage {
  return { purpose: "field", spread: all || fields.length > 0, once };
}

function compileReader(
  extractor: Extractor,
  place: RuleLocation,
  probes: string[],
  purpose: Purpose,
  once: boolean,
): Extract<Json> {
  const valueOf = compileValue(extractor, place.key, purpose);
  if (extractor.fields.length === 0) return (match, visit) => valueOf(match, visit.document);
  const nested = compileFields(extractor.fields, within(place, "fields"), probes, once);
  return (match, visit) => (match.kind === "json" && match.value === null ? null : nested(match, visit));
}

function excerpt(value: Json): string {
  const text = asText(value);
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
