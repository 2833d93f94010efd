// A site that merely uses a vendor also loads its scripts and names it in its headers. So a page counts as a block only
// when it has little to read, and shows a mark that the vendor puts on its block pages alone.
import type { ParentNode } from "domhandler";
import type { PageDocument } from "../document.ts";
import { findElements, ownText, visibleText } from "../tree.ts";
import { anyWord } from "../word-search.ts";
import { hasElement } from "./sign.ts";

/** Every part that is set must hold. */
interface Mark {
  name: string;
  /** Only with a status that refuses the request. */
  refused?: true;
  /** Fits the title or the first heading. */
  title?: RegExp;
  text?: RegExp;
  /** Fits an inline script. */
  script?: RegExp;
  element?: string;
  without?: string;
  maxChars?: number;
}

const MAX_BODY_BYTES = 512 * 1024;
const MAX_TEXT_CHARS = 2500;
const REFUSALS = new Set([401, 403, 405, 406, 429, 503]);

const HEADERS: [name: string, header: string, value: RegExp][] = [
  ["Cloudflare", "cf-mitigated", /challenge/i],
  ["AWS WAF", "x-amzn-waf-action", /challenge|captcha/i],
  ["Sucuri", "x-sucuri-block", /./],
];

/** A successful page with none of these words can show no mark, and is not parsed for one. */
const hasHint = anyWord([
  "captcha",
  "_cf_chl",
  "cf-browser-verif",
  "turnstile",
  "incapsula",
  "our interruption",
  "access denied",
  "sec-cpt",
  "sec-if-cpt",
  "gokuProps",
  "sucuri",
]);

const WIDGET = `.g-recaptcha, .h-captcha, .cf-turnstile, iframe[src*=captcha i], img[src*=captcha i], [id*=captcha i]:not(script, style)`;
const TELLING_TITLE =
  /are you (an? )?(human|robot|bot)\b|not a (ro)?bot\b|(verify|confirm|prove) (that )?you(['’]re| are)|^(human|(ro)?bot|security) (check|verification)|^(access denied|one more step|just a moment|attention required|verification required)|^captcha( (required|check|challenge|verification))?\s*($|[-|–:!])|人机验证|安全验证/i;

const MARKS: Mark[] = [
  { name: "Cloudflare", script: /\b_cf_chl_opt\s*=/ },
  { name: "Cloudflare", element: ".cf-browser-verification" },
  { name: "Cloudflare", refused: true, title: /^just a moment(\.{3}|…)$|^attention required! \| cloudflare/i },
  {
    name: "Cloudflare",
    refused: true,
    element: "#cf-error-details",
    text: /blocked|access denied|rate limited|banned/i,
  },
  { name: "DataDome", element: ':is(iframe, script)[src*="captcha-delivery.com/"]', maxChars: 300 },
  { name: "PerimeterX", element: "#px-captcha", text: /press (&|and) hold|been denied|are (a )?human/i },
  { name: "PerimeterX", script: /_pxAppId/, title: /^access to this page has been denied/i },
  { name: "PerimeterX", refused: true, element: '#px-captcha, script[src*="captcha.px-cdn.net"]' },
  { name: "Incapsula", element: 'iframe[src*="_Incapsula_Resource"]', maxChars: 300 },
  {
    name: "Incapsula",
    element: 'script[src*="_Incapsula_Resource"]',
    without: "title, body :not(script)",
    maxChars: 0,
  },
  { name: "Incapsula", refused: true, text: /Incapsula incident ID/ },
  { name: "Incapsula", title: /^pardon our interruption/i, text: /think you were a bot/i },
  { name: "Akamai", title: /^access denied$/i, text: /Reference #\d+\.[\da-f]+\./ },
  { name: "Akamai", element: "#sec-if-cpt-container, #sec-cpt-if", maxChars: 300 },
  { name: "AWS WAF", script: /\bgokuProps\s*=/, element: 'script[src*=".awswaf.com/"]' },
  { name: "Sucuri", title: /^sucuri website firewall - access denied/i },
  { name: "Sucuri", script: /\bsucuri_cloudproxy_js\s*=/ },
  { name: "Amazon's robot check", element: 'form[action*="/errors/validateCaptcha"]' },
  { name: "Google's robot check", element: "#captcha-form", text: /unusual traffic/i },
  {
    name: "Google's robot check",
    refused: true,
    text: /unusual traffic from your computer|sending automated queries/i,
  },
  {
    name: "a CAPTCHA",
    title: TELLING_TITLE,
    element: WIDGET,
    // A form that asks for more than the answer has a purpose of its own.
    without: "input:is([type=password], [type=email]), textarea:not([name*=captcha i])",
    maxChars: 700,
  },
];

const COMPILED = MARKS.map((mark) => ({
  ...mark,
  has: mark.element ? hasElement(mark.element) : null,
  spoils: mark.without ? hasElement(mark.without) : null,
}));

/** Returns the name of the well-known block page that the response is, or null. */
export function commonBlock(document: PageDocument): string | null {
  const { status, headers, body } = document.page;
  const announced = HEADERS.find(([, header, value]) => value.test(headers[header] ?? ""));
  if (announced) return announced[0];
  if (body.length > MAX_BODY_BYTES) return null;
  const refused = REFUSALS.has(status);
  if (document.kind === "json") return refused ? blockInJson(document.text) : null;
  // Many pages name a CAPTCHA for their forms. Their first few thousand characters rule them out.
  const showsMuch = (): boolean => (document.flat?.shownChars ?? 0) > MAX_TEXT_CHARS;
  if (!document.isHtml || (document.hasTree && showsMuch())) return null;
  const tree = (refused || hasHint(document.markup)) && !showsMuch() ? document.tree : null;
  if (!tree) return null;
  const text = visibleText(tree, false);
  if (text.length > MAX_TEXT_CHARS) return null;

  const titles = ["title", "h1"].flatMap((name) => textsOf(tree, name).slice(0, 1));
  const scripts = textsOf(tree, "script");
  const shown = COMPILED.find(
    (mark) =>
      (refused || !mark.refused) &&
      text.length <= (mark.maxChars ?? MAX_TEXT_CHARS) &&
      fits(mark.title, titles) &&
      fits(mark.text, [text]) &&
      fits(mark.script, scripts) &&
      (mark.has?.(document) ?? true) &&
      !mark.spoils?.(document),
  );
  return shown?.name ?? null;
}

function blockInJson(text: string): string | null {
  if (text.includes("captcha-delivery.com")) return "DataDome";
  return text.includes('"blockScript"') && text.includes('"appId"') ? "PerimeterX" : null;
}

function fits(pattern: RegExp | undefined, texts: string[]): boolean {
  return !pattern || texts.some((text) => pattern.test(text));
}

function textsOf(tree: ParentNode, tag: string): string[] {
  const elements = [...findElements(tree, ({ name }) => name === tag)];
  return elements.map((element) => (tag === "script" ? ownText(element) : visibleText(element, false)));
}
