// Reads one fetched page: screens it, applies its rule, and returns its items and links. Start here for extraction.
import { crc32 } from "node:zlib";
import { pageFetchers } from "../fetcher-choice.ts";
import { anyPattern } from "../pattern.ts";
import type { Page, ReadFailure, Reading } from "../reading.ts";
import { createRouter, type Router } from "../router.ts";
import { runsCode } from "../rule.ts";
import type { Task } from "../task/task.ts";
import { trapFootprint } from "../traps/footprint.ts";
import { markViewOptions } from "../traps/mediawiki.ts";
import { trapsAllowed } from "../traps/url-shape.ts";
import { ActionGuard } from "./access/action-links.ts";
import { createScreen } from "./access/screen.ts";
import { applyRule } from "./rule/apply-rule.ts";
import type { RuleFunction } from "./rule/rule-function.ts";
import { type CompiledRule, compileRule } from "./rule/compile.ts";
import { canRead, pageSources, readsTree } from "./media-type.ts";
import { obeyDirectives } from "./links/directives.ts";
import { PageDocument } from "./document.ts";
import { documentFormat, readsDocuments } from "./documents/format.ts";
import { garbledProbe } from "./garbled.ts";
import { loadWantedModules } from "./lazy.ts";
import { PageError } from "./limits.ts";
import { markReferrerPolicies, pagePolicy } from "./links/referrer-policy.ts";
import { findRefresh } from "./links/refresh.ts";
import { RetryRequest } from "./rule/retry-request.ts";
import { type CallFunction, runFunction } from "./rule/run-function.ts";
import { withFormats } from "./scrape/load.ts";
import { showPage } from "./show.ts";
import { readSitemap } from "./links/sitemap.ts";
import { Visit } from "./rule/visit.ts";
import { wellFormedText } from "./well-formed.ts";
import type { Element } from "domhandler";
import { ownText } from "./tree.ts";

const EXECUTABLE = /^(|module|(text|application)\/(x-)?(java|ecma|j|live)script[\d.]*)$/i;
const OPENING_BYTES = 1024;

/** Whether a browser would run anything on the page. JSON-LD, other data and templates are not run. */
function hasScripts(document: PageDocument): boolean {
  // JSON that is labelled as HTML may hold markup in its strings.
  if (!document.isHtml || /^\s*[[{]/.test(document.markup.toString("utf8", 0, OPENING_BYTES))) return false;
  for (const script of document.mayHave(/<script/i) ? document.tags("script") : [])
    if (isExecutable(script)) return true;
  return false;
}

function isExecutable(element: Element): boolean {
  const { attribs } = element;
  if (!EXECUTABLE.test(attribs.type?.split(";")[0]?.trim() ?? "")) return false;
  return Boolean(attribs.src) || ownText(element).trim() !== "";
}

/** A refresh with at most this delay is treated as a redirect. */
const MAX_REDIRECT_DELAY_SECONDS = 1;
const MAX_DETAIL_CHARS = 1000;

/** Added to a reading if the rule finds too little on this page, to suggest rendering it. */
type Mark = { wantsScripts?: true };

/** Compiles the task's rules. The function that it returns never throws: a bad page is a `failed` reading. */
export function createReader(
  task: Task,
  functions: Record<string, RuleFunction> = {},
  { allowsAnyRule = false } = {},
): (page: Page) => Promise<Reading> {
  const rules = new Map(task.rules.map((rule) => [rule.name, compileRule(rule)]));
  const router = createRouter(task);
  const screen = createScreen(task);
  const guard = new ActionGuard(task);
  const mayUseAuto = pageFetchers(task).has("auto");

  const allowsTraps = trapsAllowed(task);

  /** Adds the hashes for trap detection, and applies the page's robots and canonical directives. */
  function finish(reading: Reading, { rule }: CompiledRule, { document }: Visit): Reading {
    if (reading.kind !== "read" && reading.kind !== "failed") return reading;
    const items = reading.kind === "read" ? reading.items : [];
    const trap = allowsTraps(document.url) ? undefined : trapFootprint(document, rule, reading.links, items);
    const allowed = trap && reading.links.filter(({ url }) => allowsTraps(url)).map(({ key }) => key);
    reading.footprint = { body: crc32(document.page.body), ...(trap && { trap, allowed }) };
    return obeyDirectives(reading, document, task, router);
  }

  async function readPage(compiled: CompiledRule, visit: Visit, mark: Mark): Promise<Reading> {
    const { document } = visit;
    const { rule } = compiled;
    const refresh = task.fetching.followRedirects ? findRefresh(document, task.scope.dropParams) : null;
    if (refresh && refresh.delaySeconds <= MAX_REDIRECT_DELAY_SECONDS)
      return { kind: "redirect", url: refresh.url.href };
    const readsCaptured = document.page.rendering && pageSources(rule).includes("json_path");
    const format = readsDocuments(rule) ? documentFormat(document.type?.essence ?? "", document.page) : null;
    // A rule that accepts anything wants the bytes even of a document that has no text.
    if (format)
      await document.open(format).catch((error: unknown) => {
        if (rule.accept !== "anything" || !(error instanceof PageError)) throw error;
      });
    else if (!readsCaptured && !canRead(rule, document.kind)) {
      return { kind: "unsupported", detail: `the rule ${rule.name} cannot read ${describeContent(document)}` };
    }

    const route: Router = (url, options) => {
      const link = router(url, options, rule.name);
      if (options?.acts) return { ...link, effect: guard.allows(link.url) ? "none" : "action" };
      return options?.isBuilt && guard.guards(link.url) ? { ...link, effect: "none" } : link;
    };
    const callFunction: CallFunction = (state) => {
      const run = Object.hasOwn(functions, rule.name) ? functions[rule.name] : undefined;
      if (!run) throw new PageError("rule_error", `the rule ${rule.name} is a function, which was not given`);
      return runFunction(run, state, route, allowsAnyRule ? null : [...rules.keys()]);
    };
    const applied = await applyRule(compiled, visit, route, runsCode(rule) ? callFunction : null);
    if (applied === "repeated") return { kind: "repeated" };

    if (visit.missing !== null) {
      // A rule for a site's pages is not at fault if it has come across a document.
      if (format && !rule.accept && !canRead(rule, document.kind))
        return { kind: "unsupported", detail: `in this document, ${visit.missing}` };
      return refresh
        ? { kind: "redirect", url: refresh.url.href }
        : failure("missing_field", visit.missing, visit, mark);
    }
    const { ruleNamed, carry } = document.page.request;
    if (refresh) visit.addLink(route(refresh.url, { rule: ruleNamed ? rule.name : null, carry }));
    const { items, foundNothing } = applied;
    const links = compiled.gate?.markLinks(visit.links, document) ?? visit.links;
    return { kind: "read", items, links, probes: visit.probes, ...(foundNothing && mark) };
  }

  const { sitemapPatterns } = task.scope;
  const takesListed = sitemapPatterns.length ? anyPattern(sitemapPatterns) : (): boolean => true;

  async function read(document: PageDocument): Promise<Reading> {
    const { page } = document;
    const compiled = rules.get(page.request.rule);
    document.expectsTree = compiled !== undefined && readsTree(compiled.rule);
    const visit = new Visit(document, compiled?.probePaths ?? []);
    let mark: Mark = {};
    try {
      if (page.showChars) return showPage(visit.document, page.showChars);
      const screened = screen(visit.document);
      if (screened) return screened;
      if (page.request.kind === "sitemap") {
        readSitemap(visit, router, takesListed);
        return { kind: "read", items: [], links: visit.links, probes: [] };
      }
      if (page.request.kind !== "page")
        return { kind: "unsupported", detail: `no rule reads a ${page.request.kind} request` };
      if (!compiled) throw new PageError("rule_error", `the task has no rule "${page.request.rule}"`);
      // This is settled first, because a function may take the scripts out of the tree.
      if ((mayUseAuto || page.request.fetcher === "auto") && hasScripts(visit.document)) mark = { wantsScripts: true };
      visit.document.keepsIds = allowsTraps;
      const reading = finish(await readPage(compiled, visit, mark), compiled, visit);
      return page.formats ? await withFormats(reading, document, page.formats) : reading;
    } catch (error) {
      if (error instanceof RetryRequest) {
        const nothing = { links: [], probes: [] };
        return { ...failure(error.reason, error.message, nothing), retryDelayMs: error.delayMs };
      }
      if (error instanceof PageError) {
        // Both may only mean that the scripts have not run: a function, too, trips over what is not there yet.
        const curable = ["bad_json", "rule_error", "script_error"].includes(error.reason);
        return failure(error.reason, error.message, visit, curable ? mark : {});
      }
      return failure("read_error", String(error), visit);
    }
  }

  const runsSomeCode = task.rules.some(runsCode);
  let loading = loadWantedModules();
  return async (page) => {
    if (loading) {
      await loading;
      loading = null;
    }
    const document = new PageDocument(page, task.fetching.charset);
    const reading = await read(document);
    if ("links" in reading) reading.links = markViewOptions(guard.mark(reading.links, document), document);
    if ("links" in reading && page.request.kind === "page")
      reading.links = markReferrerPolicies(reading.links, document, task.scope.dropParams);
    else if (reading.kind === "redirect" || reading.kind === "submit") reading.referrerPolicy = pagePolicy(document);
    if ("probes" in reading && page.request.kind === "page" && !page.showChars) {
      const garbled = garbledProbe(document, reading.kind === "read" ? reading.items : []);
      if (garbled) reading.probes.push(garbled);
    }
    // A function may keep what it was given.
    if (!runsSomeCode) document.release();
    return reading;
  };
}

function failure(
  reason: ReadFailure,
  message: string,
  { links, probes }: Pick<Visit, "links" | "probes">,
  mark: Mark = {},
): Reading & { kind: "failed" } {
  return { kind: "failed", reason, detail: wellFormedText(message.slice(0, MAX_DETAIL_CHARS)), links, probes, ...mark };
}

function describeContent({ type, kind }: PageDocument): string {
  return type ? `${type.essence} (${kind})` : `${kind} content`;
}
