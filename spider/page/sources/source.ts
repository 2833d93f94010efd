// Maps each kind of source to the function that finds its matches. The small finders are here too.
import { validateHeaderName } from "node:http";
import { DETECTED_NAMES, isDetectedName } from "../../detect/names.ts";
import { InputError } from "../../input-error.ts";
import type { Source } from "../../rule.ts";
import { noSuch } from "../../task/names.ts";
import { withoutPasswords } from "../../url.ts";
import { lazyModule } from "../lazy.ts";
import { atKey } from "../rule/key-path.ts";
import type { ScrapeField } from "../scrape/formats.ts";
import { scrapeFinder } from "../scrape/load.ts";
import { jsonLdFinder } from "./json-ld.ts";
import { jsonPathFinder } from "./json-path.ts";
import { type Finder, type Match, treeOf } from "./match.ts";
import { regexFinder } from "./regex.ts";
import { type SelectorOptions, selectorFinder } from "./selector.ts";
import { stateFinder } from "./state.ts";
import { xpathFinder } from "./xpath.ts";
import type { Element } from "domhandler";
import { collapse, findElements } from "../tree.ts";
import { isItem, microdataValues } from "./microdata.ts";

function metaFinder(name: string): Finder {
  const wanted = name.trim().toLowerCase();
  const lists = (names: string | undefined): boolean => {
    const lower = names?.toLowerCase();
    return lower !== undefined && (lower === wanted || lower.split(/\s+/).includes(wanted));
  };
  const isNamed = ({ attribs }: Element): boolean =>
    [attribs.name, attribs.property, attribs["http-equiv"]].some(lists);

  function* contents(metas: Iterable<Element>, test: (element: Element) => boolean): Generator<Match> {
    for (const meta of metas) {
      const text = test(meta) && collapse(meta.attribs.content ?? "");
      if (text) yield { kind: "text", text };
    }
  }

  return function* (scope, document) {
    const tree = treeOf(scope, document);
    let found = false;
    function* matches(values: Iterable<Match>): Generator<Match> {
      for (const match of values) {
        found = true;
        yield match;
      }
    }
    const metas = scope.kind === "page" ? document.tags("meta") : tree && findElements(tree.node, () => true, "meta");
    if (metas) yield* matches(contents(metas, isNamed));
    if (tree && !found) yield* matches(microdataValues(tree.node, wanted, document));
    if (found || scope.kind === "page" || !document.isHtml) return;
    // What the head says holds for every part of the page, but its microdata is not that of another item.
    const takesProperties = !tree || !isItem(tree.node);
    const inHead = document.tags("meta", { inHead: true });
    yield* contents(inHead, (meta) => isNamed(meta) || (takesProperties && lists(meta.attribs.itemprop)));
  };
}

const FINDERS: Record<Exclude<Source["kind"], "scrape">, (expression: string, options?: SelectorOptions) => Finder> = {
  selector: selectorFinder,
  xpath: xpathFinder,
  regex: regexFinder,
  json_path: jsonPathFinder,
  json_ld: jsonLdFinder,
  state: stateFinder,
  meta: metaFinder,
  detect: detectFinder,
  table: (selector) => listFinder("findRows", selector),
  column: (name) => cellFinder("findColumn", name),
  pairs: (selector) => listFinder("findPairs", selector),
  label: (name) => cellFinder("findLabel", name),
  header: headerFinder,
  response: responseFinder,
};

/** A null source finds the scope itself. `key` is the path of the table that holds the source. */
export function compileSource(source: Source | null, key: string, options?: SelectorOptions): Finder {
  if (!source) return (scope) => [scope];
  const { kind, expression, formats } = source;
  if (kind === "scrape") return scrapeFinder(expression as ScrapeField, formats!);
  return atKey(`${key}.${kind}`, () => FINDERS[kind](expression, options));
}

const detectors = lazyModule(() => import("../../detect/detectors.ts"));

function detectFinder(written: string): Finder {
  const name = written.trim().toLowerCase();
  if (!isDetectedName(name)) {
    throw new InputError(`${noSuch("detector", written, DETECTED_NAMES)}. The names are ${DETECTED_NAMES.join(", ")}`);
  }
  const loaded = detectors.want();
  return (scope, document) => loaded().findDetected(name, scope, document);
}

const tables = lazyModule(() => import("../tables/finders.ts"));

function listFinder(find: "findRows" | "findPairs", selector: string): Finder {
  const select = selectorFinder(selector);
  const loaded = tables.want();
  return (scope, document) => loaded()[find](select(scope, document));
}

function cellFinder(find: "findColumn" | "findLabel", name: string): Finder {
  const loaded = tables.want();
  return (scope, document) => loaded()[find](name, scope, document);
}

function responseFinder(part: string): Finder {
  if (part === "url") return (_scope, { url }) => [{ kind: "json", value: withoutPasswords(url) }];
  if (part === "status") return (_scope, { page }) => [{ kind: "json", value: page.status }];
  if (part === "body") return (_scope, { text }) => [{ kind: "json", value: text }];
  throw new InputError('must be "url", "status" or "body"');
}

function headerFinder(name: string): Finder {
  validateHeaderName(name);
  const lower = name.toLowerCase();
  return (_scope, { page: { headers } }) =>
    Object.hasOwn(headers, lower) ? [{ kind: "text", text: headers[lower] ?? "" }] : [];
}
