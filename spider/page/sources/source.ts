import { validateHeaderName } from "node:http";
import type { Source } from "../../rule.ts";
import { atKey } from "../key-path.ts";
import { jsonLdFinder } from "./json-ld.ts";
import { jsonPathFinder } from "./json-path.ts";
import type { Finder } from "./match.ts";
import { metaFinder } from "./meta.ts";
import { regexFinder } from "./regex.ts";
import { selectorFinder } from "./selector.ts";
import { xpathFinder } from "./xpath.ts";

const FINDERS: Record<Source["kind"], (expression: string) => Finder> = {
  selector: selectorFinder,
  xpath: xpathFinder,
  regex: regexFinder,
  json_path: jsonPathFinder,
  json_ld: jsonLdFinder,
  meta: metaFinder,
  header: headerFinder,
};

/** No source finds the scope itself. `key` is the path of the table that holds the source. */
export function compileSource(source: Source | null, key: string): Finder {
  if (!source) return (scope) => [scope];
  return atKey(`${key}.${source.kind}`, () => FINDERS[source.kind](source.expression));
}

function headerFinder(name: string): Finder {
  validateHeaderName(name);
  const lower = name.toLowerCase();
  return (_scope, { page: { headers } }) =>
    Object.hasOwn(headers, lower) ? [{ kind: "text", text: headers[lower] ?? "" }] : [];
}
