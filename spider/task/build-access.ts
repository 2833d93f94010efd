import { atKey } from "../page/key-path.ts";
import { compileSelector } from "../page/sources/selector.ts";
import { PLAIN_GET } from "../request.ts";
import { defaultChrome, layChrome } from "./build-chrome.ts";
import { listOf, type OneOrMany, type TaskInput } from "./input.ts";
import { payloadOf } from "./payload.ts";
import { formatPath, oneOf, type Path, refuse } from "./problem.ts";
import type { SignInput } from "./schema/access.ts";
import type { Login, ProxySettings, Sign } from "./task.ts";

export function buildProxy(input: TaskInput["proxy"]): ProxySettings | null {
  const proxy = typeof input === "object" && !Array.isArray(input) ? input : { list: input };
  const list = [...new Set(listOf(proxy.list))];
  const empty = !list.length && !proxy.provider_url;
  if (proxy.enabled && empty) refuse(["proxy"], "is enabled, but has no list and no provider_url");
  if (proxy.enabled === false || empty) return null;
  return { strategy: proxy.strategy ?? "rotate", list, providerUrl: proxy.provider_url ?? null };
}

export function buildLogin({ login, chrome }: TaskInput): Login | null {
  if (!login) return null;
  const path = ["login"];
  const typed = login.url ?? refuse([...path, "url"], "is missing");
  const way = oneOf(login, ["form", "json", "actions"], path) ?? refuse(path, "needs one of form, json, actions");
  const shared = {
    url: URL.parse(typed)?.href ?? typed,
    payload: PLAIN_GET,
    form: null,
    chrome: null,
    expiredWhen: buildSigns(login.expired_when, [...path, "expired_when"]),
  };
  if (way === "actions") {
    oneOf(login, ["actions", "method"], path);
    if (!listOf(login.actions).length) refuse([...path, "actions"], "must not be empty");
    // What the task waits for and keeps on its own pages has no bearing on the login page.
    const below = { ...layChrome(defaultChrome(false), chrome, ["chrome"]), waitFor: null };
    const settings = layChrome(below, { actions: login.actions, screenshot: false, capture: false }, path);
    return { ...shared, chrome: settings };
  }
  if (login.form && login.method === undefined) return { ...shared, form: login.form };
  return { ...shared, payload: payloadOf(login, path) };
}

export function buildSigns(inputs: OneOrMany<SignInput> | undefined, path: Path): Sign[] {
  return listOf(inputs).map((input, index) => buildSign(input, [...path, index]));
}

function buildSign(input: SignInput, path: Path): Sign {
  const { status, selector, text, regex, header } = typeof input === "string" ? { selector: input } : input;
  const statuses = [...listOf(status)];
  if (!statuses.length && !selector && !text && !regex && !header) {
    refuse(path, "needs one of status, selector, text, regex, header");
  }
  if (selector) atKey(formatPath(input === selector ? path : [...path, "selector"]), () => compileSelector(selector));
  return {
    statuses,
    selector: selector ?? null,
    text: text ?? null,
    regex: regex ?? null,
    header: header === undefined ? null : headerOf(header, [...path, "header"]),
  };
}

function headerOf(typed: string, path: Path): Sign["header"] {
  const [, name = "", value = ""] =
    /^\s*([\w!#$%&'*+.^`|~-]+)\s*(?::(.*))?$/.exec(typed) ?? refuse(path, 'write "Name", or "Name: part of its value"');
  return { name: name.toLowerCase(), value: value.trim().toLowerCase() };
}
