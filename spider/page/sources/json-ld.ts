import type { Element, ParentNode } from "domhandler";
import { isJsonObject, type Json, type JsonObject } from "../../json.ts";
import type { PageDocument } from "../document.ts";
import { PageError } from "../limits.ts";
import { embeddedJson } from "../parse/json.ts";
import { findElements, ownText } from "../tree.ts";
import { compileJsonPath } from "./json-path.ts";
import { type Finder, type Match, treeOf } from "./match.ts";

const parsedBlocks = new WeakMap<ParentNode, Json[]>();

export function jsonLdFinder(path: string): Finder {
  const search = path.startsWith("$") ? byJsonPath(path) : byDottedPath(path);
  return (scope, document) => search(blocksIn(scope, document));
}

function byJsonPath(path: string): (blocks: Json[]) => Iterable<Match> {
  const query = compileJsonPath(path);
  const asWritten = path.startsWith("$..") || path.includes("@graph");
  // `$.name` asks each entity, while `$[?…]`, `$[0]` and `$[*]` choose among them.
  const chooses = /^\$\[\s*[^\s'"]/.test(path);
  return function* (blocks) {
    const roots = asWritten ? blocks.flat() : entitiesOf(blocks);
    for (const root of chooses ? [roots] : roots) yield* query(root);
  };
}

/** Any property may hold one value or several, so the path steps through arrays. It may begin with a `@type`. */
function byDottedPath(path: string): (blocks: Json[]) => Iterable<Match> {
  const names = path.replace(/\[(\d+)\]/g, ".$1").split(".");
  if (names.some((name) => !/^[^\s[\]*]+$/.test(name))) {
    throw new Error(`${JSON.stringify(path)} is neither a dotted path such as offers.price nor a JSONPath`);
  }
  return function* (blocks) {
    for (const entity of entitiesOf(blocks)) {
      const steps = hasType(entity, names[0] ?? "") ? names.slice(1) : names;
      const values = steps.reduce<Json[]>((found, name) => found.flatMap((value) => step(value, name)), [entity]);
      for (const value of values) yield { kind: "json", value, list: true };
    }
  };
}

function step(value: Json, name: string): Json[] {
  const values = Array.isArray(value) ? value : [value];
  if (/^\d+$/.test(name)) return values.slice(Number(name), Number(name) + 1);
  return values.filter(isJsonObject).flatMap((owner) => (Object.hasOwn(owner, name) ? [owner[name] ?? null] : []));
}

function hasType(entity: JsonObject, name: string): boolean {
  return [entity["@type"]].flat().some((type) => typeof type === "string" && type.split(/[/:#]/).at(-1) === name);
}

function entitiesOf(value: Json | undefined, entities: JsonObject[] = []): JsonObject[] {
  if (Array.isArray(value)) for (const member of value) entitiesOf(member, entities);
  else if (isJsonObject(value)) {
    if (!("@graph" in value) || "@type" in value) entities.push(value);
    entitiesOf(value["@graph"], entities);
  }
  return entities;
}

function blocksIn(scope: Match, document: PageDocument): Json[] {
  if (scope.kind === "json" && typeof scope.value !== "string") return [scope.value];
  if (scope.kind === "page" && document.kind === "json") {
    return document.json instanceof PageError ? [] : [document.json.value];
  }
  const root = treeOf(scope, document)?.node;
  if (!root) return [];
  let blocks = parsedBlocks.get(root);
  if (!blocks) {
    const scripts = "attribs" in root && isBlock(root) ? [root] : [...findElements(root, isBlock)];
    blocks = scripts.flatMap((script) => embeddedJson(ownText(script), document.longIntegers));
    parsedBlocks.set(root, blocks);
  }
  return blocks;
}

function isBlock({ name, attribs }: Element): boolean {
  return name === "script" && /^\s*application\/ld\+json\b/i.test(attribs.type ?? "");
}
