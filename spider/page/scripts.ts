import type { Element } from "domhandler";
import type { PageDocument } from "./document.ts";
import { findElements, ownText } from "./tree.ts";

const EXECUTABLE = /^(|module|(text|application)\/(x-)?(java|ecma|j|live)script[\d.]*)$/i;

/** Whether a browser would run anything on the page. JSON-LD, other data and templates are not run. */
export function hasScripts(document: PageDocument): boolean {
  // JSON that is labelled as HTML may hold markup in its strings.
  if (!document.isHtml || !/<script/i.test(document.text) || /^\s*[[{]/.test(document.text)) return false;
  return document.tree !== null && !findElements(document.tree, isExecutable).next().done;
}

function isExecutable(element: Element): boolean {
  const { name, attribs } = element;
  if (name !== "script" || !EXECUTABLE.test(attribs.type?.split(";")[0]?.trim() ?? "")) return false;
  return Boolean(attribs.src) || ownText(element).trim() !== "";
}
