// The pages that sites give in place of their content once a session has ended. Real pages have login boxes and talk
// about logging in too, so a page counts only when asking for a login is all that it does.
import { unescape } from "node:querystring";
import { type AnyNode, type Element, type ParentNode } from "domhandler";
import { isJsonObject, type Json } from "../../json.ts";
import type { PageDocument } from "../document.ts";
import { PageError } from "../limits.ts";
import { BREAKS, findElements, visibleText } from "../tree.ts";
import { labelOf } from "./action-links.ts";
import { actionOf, endsInTitle } from "./action-url.ts";
import { commandIn, squeeze } from "./action-words.ts";
import { ancestors } from "./form.ts";
import { isHidden } from "./login-form.ts";

const MAX_BODY_BYTES = 1024 * 1024;
/** Under a telling headline or status, a wall may explain itself at this length. */
const MAX_TEXT_CHARS = 600;
/** A page with a login form may have this much to say besides, and a headline that only says "Log in". */
const MAX_FORM_PAGE_CHARS = 300;
const REFUSALS = new Set([403, 419, 440]);

const LOG_IN = "(?:log|sign)[ -]?(?:in|on)";
const LOGGED_IN = "(?:(?:logged|signed)[ -]?(?:in|on)|authenticated)";
/** What the login is for, where that is the page itself: not "to comment" or "to see prices". */
const PURPOSE = String.raw`(?: or (?:register|sign up|create an account))?(?: again| first| below| here)?(?: (?:in order )?(?:to|before) (?:continu(?:e|ing)(?: reading)?|proceed(?:ing)?|do that|(?:view|see|access|read|use)(?:ing)?(?: (?:this|that|the|other|your|our|these))?(?: requested| members?'?s?)?(?: (?:page|content|site|area|resource|article|section|forum|wiki|account|post|topic|it|this)s?)?))?`;
const DEMANDS = [
  `(?:an? )?(?:${LOG_IN}|authentication|authori[sz]ation) (?:is )?(?:required|needed)${PURPOSE}`,
  `(?:please|you (?:must|need to|have to)(?: first)?) ${LOG_IN}${PURPOSE}`,
  `${LOG_IN}(?= (?:to|again|first|or .* to) ?)${PURPOSE}`,
  `you (?:must|need to|have to) be (?:registered and )?${LOGGED_IN}${PURPOSE}`,
  `(?:you(?: are|'re) )?(?:currently )?(?:not|no longer) ${LOGGED_IN}`,
  "you(?: have|'ve| were| are)(?: been| now)? (?:automatically )?(?:logged|signed) (?:out|off)(?: due to inactivity)?",
  "(?:your |the )?(?:login )?session (?:has |is )?(?:expired|ended|timed out|timeout|invalid|no longer valid)(?: due to inactivity)?",
  `this (?:page|content|area) requires (?:a |you to )?(?:${LOG_IN}|authentication|be ${LOGGED_IN})`,
  "unauthenticated|invalid session",
  "anmeldung (?:ist )?erforderlich|nicht angemeldet|bitte (?:melden sie sich|melde dich)(?: erneut| zuerst)? an|bitte (?:anmelden|einloggen)|(?:ihre |deine )?sitzung (?:ist )?abgelaufen|sie müssen angemeldet sein",
  "(?:connexion|authentification) (?:requise|nécessaire)|veuillez vous (?:re)?connecter(?: pour continuer)?|(?:votre )?session (?:a )?expirée?|vous devez (?:être connecté|vous connecter)",
  "(?:es necesario|debes?|por favor,?) inici(?:ar|a|e) sesión(?: para continuar)?|inici[ae] sesión para continuar|inicio de sesión (?:requerido|necesario)|(?:su |tu |la )?sesión (?:ha )?(?:expirado|caducado|expirada|caducada)",
  "(?:login|autenticação) necessári[oa]|(?:sua )?sessão (?:expirou|expirada)|accesso richiesto|sessione scaduta|(?:inloggen|aanmelden) (?:is )?(?:vereist|verplicht)|sessie (?:is )?verlopen|wymagane (?:za)?logowanie",
  "требуется (?:авторизация|вход)|необходимо (?:войти|авторизоваться)|сессия истекла",
  "您?(?:请先?|請先?|需要|尚未|未)(?:重新)?登[录錄入](?:后(?:查看|访问|继续))?|(?:登录|会话)已(?:过期|失效|超时)|ログイン(?:が必要です|してください)|로그인이 필요합니다",
];
const DEMAND = new RegExp(`^(?:(?:error|sorry|oops|40[13]) )?(?:${DEMANDS.join("|")})$`, "i");
const LOGIN_HEADLINE = new RegExp(
  `^(?:(?:member|user|customer|account)s? )?${LOG_IN}(?: page| to .{1,40})?$|^(?:anmelden|anmeldung|einloggen|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|logowanie|вход|войти|登[录錄入]|ログイン|로그인)$`,
  "i",
);
const DENIAL =
  /^(?:40[13] )?(?:(?:access|permission) denied|forbidden|unauthori[sz]ed|restricted(?: area)?|members only)$/i;
/** Every wall has one of these, so a page without any is not parsed. */
const TOPIC =
  /log(?:ged)?[ -]?(?:in|on|out)|sign(?:ed)?[ -]?(?:in|on|out)|passwor[dt]|sess?i[oóe]|sessão|authenti|authori|meld|sitzung|connex|connect[eé]|accesso|logowanie|авториз|вход|войти|сессия|登[录錄入]|会话|ログイン|로그인/i;
const SMALL_TALK =
  /^(?:error|sorry|oops|40[13]|or|(?:go |return )?(?:back|home|back to .*|to .*)|user ?name|user|e-?mail)$|\b(?:register|sign up|an account|remember me)\b|©/i;
const LOGIN_NAME =
  /^(?:user|member|wp|account)?(?:log|sign)(?:in|on)(?:form|page)?$|^(?:anmelden|connexion|sessionsnew)$/;
/** The parts around a page's content. */
const FRAME_NAME =
  /(?:^|[\s_-])(?<!\b(?:has|with|no)[_-])(?:sidebar|side|nav|navbar|navigation|menu|header|footer|widget|modal|dropdown|breadcrumbs?)(?:$|\s)/i;
const JSON_NOTES =
  /^(?:errors?|error_?(?:code|description|message)|message|msg|detail|title|reason|code|status|type)$/i;

/** Says how a response asks for a login, or gives null. */
export function loginWall(document: PageDocument): string | null {
  const { body, status, askedUrl = document.url } = document.page;
  if (body.length > MAX_BODY_BYTES || document.kind === "binary" || status === 404 || status >= 500) return null;
  // Whoever follows a link to the login page has got what was asked for.
  if (isLoginUrl(new URL(askedUrl)) || !TOPIC.test(document.text)) return null;
  if (document.isHtml) return document.tree && wallInMarkup(document, document.tree, askedUrl);
  if (document.text.length > MAX_TEXT_CHARS) return null;
  const { json } = document;
  if (!(json instanceof PageError)) return saying(notesIn(json.value).flatMap(sentencesOf));
  const sentences = sentencesOf(document.text);
  return sentences.every(isAboutLogin) ? saying(sentences) : null;
}

/** Whether a URL looks like a site's login page. */
export function isLoginUrl(url: URL): boolean {
  const segments = url.pathname.split("/").filter(Boolean);
  const last =
    endsInTitle(url) && !segments.at(-1)?.includes(":") ? [] : [segments.at(-1), segments.slice(-2).join("")];
  const picked = ["action", "do", "mode", "op", "page", "route"].map((name) => url.searchParams.get(name));
  const title = url.searchParams.get("title");
  return [...last, ...picked, title?.includes(":") ? title : null].some(
    (name) => name && LOGIN_NAME.test(squeeze(name.replace(/^.*[:/]|\.\w{2,5}$/g, ""))),
  );
}

function wallInMarkup(document: PageDocument, tree: ParentNode, askedUrl: string): string | null {
  const elements = [...findElements(tree, () => true)];
  const named = (name: string): Element[] => elements.filter((element) => element.name === name);
  const fields = loginFieldsOf(named("input"));
  const frame = new Set(elements.filter(isFrame));
  const isContent = (element: Element): boolean => ![element, ...ancestors(element)].some((each) => frame.has(each));
  const root = elements.find(({ name, attribs }) => name === "main" || attribs.role === "main") ?? named("body")[0];
  if (!root) return null;
  const controls = elements.filter(({ name }) => /^(label|button|select|h1)$/.test(name));
  const removed = new Set<AnyNode>([...frame, ...controls]);
  if (visibleText(root, false, removed).length > MAX_TEXT_CHARS) return null;
  if (named("a").some((anchor) => isLogoutLink(anchor, document))) return null;

  const heading = elements.find((element) => /^h[12]$/.test(element.name) && isContent(element));
  const headlines = [named("title")[0], heading].flatMap((element) =>
    element
      ? visibleText(element, false)
          .split(/\s[-–—|·»]\s|\s*::?\s/)
          .flatMap(sentencesOf)
      : [],
  );
  const sentences = blocksOf(root, removed).flatMap(sentencesOf);
  const hasForm = fields.some(isContent);
  const FORM = "it shows a login form in place of the page";
  if (REFUSALS.has(document.page.status)) return saying([...headlines, ...sentences]) ?? (hasForm ? FORM : null);

  // An article has its title in its address.
  const address = squeeze(unescape(askedUrl.replace(/^https?:\/\/[^/]*/, "")));
  const telling = headlines.filter((headline) => !address.includes(squeeze(headline)));
  if (headlines.some((headline) => !telling.includes(headline) && TOPIC.test(headline))) return null;
  const otherChars = sentences.filter((sentence) => !isAboutLogin(sentence)).join("").length;
  const demand = saying(sentences);
  const isBrief = sentences.join("").length <= MAX_FORM_PAGE_CHARS;
  if (saying(telling) && (demand || hasForm || sentences.join("").length <= MAX_FORM_PAGE_CHARS / 2))
    return saying(telling);
  if (demand && (otherChars === 0 || telling.some((line) => DENIAL.test(line) || LOGIN_HEADLINE.test(line))))
    return demand;
  const isLoginHeadline = telling.some((line) => LOGIN_HEADLINE.test(line) || DENIAL.test(line));
  if (fields.length > 0 && isLoginHeadline && (hasForm || isBrief)) return FORM;
  if (hasForm && isBrief && (demand || otherChars === 0)) return demand ?? FORM;
  const wasSentToLogin = isLoginUrl(new URL(document.url)) && (fields.length > 0 || isLoginHeadline);
  return wasSentToLogin ? "it redirects to a login page" : null;
}

function saying(sentences: string[]): string | null {
  const demand = sentences.find((sentence) => DEMAND.test(sentence));
  return demand ? `it says "${demand}"` : null;
}

/** What a wall says besides its demand: "Forgot your password?", "Back to the shop". */
function isAboutLogin(sentence: string): boolean {
  if (DEMAND.test(sentence) || DENIAL.test(sentence)) return true;
  const isCaption = sentence.length <= 24 || /^(?:click|forgot|lost|enter|please enter)\b/i.test(sentence);
  return sentence.length <= 60 && (SMALL_TALK.test(sentence) || (isCaption && TOPIC.test(sentence)));
}

function sentencesOf(text: string): string[] {
  return text
    .replaceAll("’", "'")
    .split(/[.!:;,](?:\s|$)|[。！，\n]|\s[-–—|]\s/)
    .map((sentence) => sentence.trim())
    .filter((sentence) => /[\p{L}\p{N}]/u.test(sentence));
}

/** The text of each paragraph, cell and the like, without that of the blocks within it. */
function blocksOf(root: Element, removed: ReadonlySet<AnyNode>): string[] {
  const blocks = [...findElements(root, ({ name }) => BREAKS.has(name))];
  const apart = new Set([...removed, ...blocks]);
  const shown = blocks.filter((block) => ![block, ...ancestors(block)].some((each) => removed.has(each)));
  return [root, ...shown].map((block) => visibleText(block, false, apart));
}

/** The password field of each form that shows just one. Two make a registration, or a change of password. */
function loginFieldsOf(inputs: Element[]): Element[] {
  const fields = inputs.filter((input) => input.attribs.type?.toLowerCase() === "password" && !isHidden(input));
  const only = new Map<Element | undefined, Element | null>();
  for (const field of fields) {
    const form = ancestors(field).find(({ name }) => name === "form");
    only.set(form, only.has(form) || field.attribs.autocomplete === "new-password" ? null : field);
  }
  return [...only.values()].filter((field) => field !== null);
}

function isFrame(element: Element): boolean {
  const { name, attribs } = element;
  if (name === "html" || name === "body" || name === "main") return false;
  if (/^(nav|aside|header|footer|dialog)$/.test(name) || "hidden" in attribs) return true;
  if (/display\s*:\s*none/i.test(attribs.style ?? "")) return true;
  return (
    /^(navigation|banner|contentinfo|complementary)$/.test(attribs.role ?? "") ||
    FRAME_NAME.test(`${attribs.id ?? ""} ${attribs.class ?? ""}`)
  );
}

/** A page that offers to log out was given to somebody who is logged in. */
function isLogoutLink(anchor: Element, document: PageDocument): boolean {
  const url = document.resolve(anchor.attribs.href ?? "");
  if (!url?.protocol.startsWith("http") || isHidden(anchor)) return false;
  const isLabelled = commandIn(labelOf(anchor))?.strength === "logout";
  return actionOf(url)?.effect === "logout" || (isLabelled && !endsInTitle(url) && !url.search);
}

/** The messages of a JSON answer that holds nothing else. */
function notesIn(value: Json): string[] {
  if (typeof value === "string") return [value.replaceAll("_", " ")];
  if (!isJsonObject(value)) return [];
  const entries = Object.entries(value);
  const isData = ([name, member]: [string, Json]): boolean =>
    (!JSON_NOTES.test(name) &&
      !/login|redirect|url|path|time|request/i.test(name) &&
      member !== null &&
      typeof member !== "boolean" &&
      JSON.stringify(member).length > 2) ||
    name === "id";
  if (entries.some(isData)) return [];
  return entries.flatMap(([name, member]) => (JSON_NOTES.test(name) ? [member].flat().flatMap(notesIn) : []));
}
