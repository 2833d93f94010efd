// Builds a harmless likeness of a page, node by node. The browser's parser never sees the site's markup, and only
// the elements and attributes that are listed here mean anything to the browser.
import { type Document as Page, type Element as PageElement, isTag, isText, type ParentNode } from "domhandler";
import { withoutLoads } from "./css.ts";

const words = (list: string): Set<string> => new Set(list.split(/\s+/));

const SVG = "http://www.w3.org/2000/svg";
/** In a namespace of ours an element does nothing, and the site's CSS still finds it by its name. */
const INERT = "urn:spinneret:inert";
const HTML_ELEMENTS = words(`a abbr address article aside b bdi bdo big blockquote body br button caption center cite
  code col colgroup data dd del details dfn dialog dir div dl dt em fieldset figcaption figure font footer h1 h2 h3 h4 h5
  h6 header hgroup hr html i img input ins kbd label legend li main mark menu meter nav nobr ol optgroup option output p
  picture pre progress q rp rt ruby s samp search section select small span strike strong sub summary sup table tbody td
  textarea tfoot th thead time tr tt u ul var wbr`);
const SVG_ELEMENTS = words("svg g path circle ellipse line polygon polyline rect text tspan");
const ATTRIBUTES = words(`id class lang dir role hidden open alt width height align valign bgcolor border cellpadding
  cellspacing color face size nowrap clear colspan rowspan span start reversed type value placeholder checked selected
  rows cols min max itemprop rel viewBox d points x y x1 x2 y1 y2 cx cy r rx ry transform fill fill-rule stroke
  stroke-width stroke-linecap stroke-linejoin opacity`);
/** Their content is not for reading. */
const HOLLOW = words("head script style noscript template iframe noembed noframes title video audio object canvas");
const PLACEHOLDER = `data:image/svg+xml,${encodeURIComponent(
  `<svg xmlns="${SVG}" width="96" height="72" viewBox="-24 -15 72 54"><g fill="none" stroke="#8a93a3" stroke-width="1.5"
  stroke-linejoin="round"><rect x="2" y="3" width="20" height="18" rx="3"/><path d="m2 17 6-6 5 5 3-3 6 5"/></g></svg>`,
)}`;

export interface Copy {
  root: Element;
  shown: Map<PageElement, Element>;
  original: Map<Element, PageElement>;
}

function likenessOf({ name, namespace, attribs }: PageElement, target: Document, styled: boolean): Element {
  const plainName = /^[a-z][\w-]*$/i.test(name) ? name : "unknown";
  let copy: Element;
  if (namespace === SVG)
    copy = target.createElementNS(SVG, SVG_ELEMENTS.has(name) ? name : name === "a" ? "g" : "metadata");
  else if (HTML_ELEMENTS.has(name) || plainName.includes("-")) copy = target.createElement(plainName);
  else copy = target.createElementNS(INERT, plainName);

  // `name` is not among them, and a form is inert, so nothing of the page shadows a property of the DOM.
  for (const [key, value] of Object.entries(attribs)) {
    if (!ATTRIBUTES.has(key) && !/^(aria|data(?!-spinneret))-[\w-]+$/.test(key)) continue;
    copy.setAttribute(key, namespace === SVG ? withoutLoads(value) : value);
  }
  if (styled && attribs.style && "style" in copy) (copy as HTMLElement).style.cssText = withoutLoads(attribs.style);
  else if (styled && /display:\s*none/.test(attribs.style ?? "")) copy.setAttribute("data-spinneret-hidden", "");
  if (name === "a" && attribs.href !== undefined) copy.setAttribute("data-spinneret-link", "");
  if (name === "img") copy.setAttribute("src", PLACEHOLDER);
  if (name === "details") copy.setAttribute("open", "");
  // The browser would offer the console's own key to a password box.
  if (name === "input" && /^(password|file|image)$/i.test(attribs.type ?? "")) copy.setAttribute("type", "text");
  return copy;
}

export function copyPage(page: Page, target: Document, styled: boolean): Copy {
  const shown = new Map<PageElement, Element>();
  const holder = target.createDocumentFragment();
  const pending: [ParentNode, Node][] = [[page, holder]];
  for (const [source, parent] of pending) {
    for (const node of source.children) {
      if (isText(node)) parent.appendChild(target.createTextNode(node.data));
      if (!isTag(node)) continue;
      const copy = parent.appendChild(likenessOf(node, target, styled));
      shown.set(node, copy);
      if (!HOLLOW.has(node.name)) pending.push([node, copy]);
    }
  }
  return { root: holder.firstElementChild!, shown, original: new Map([...shown].map(([node, copy]) => [copy, node])) };
}
