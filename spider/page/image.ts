import { type AnyNode, type Element, isTag, isText } from "domhandler";
import type { FlatPage } from "./parse/flat/page.ts";
import { parseHtml } from "./parse/html.ts";
import { findElements, ownText } from "./tree.ts";

/** Where lazy loaders keep the address that they will copy into `src`, the most usual first. */
const LAZY_SRC =
  `data-src data-lazy-src data-original data-lazy data-lazyload data-lazy-load data-original-src data-echo
  data-actualsrc data-delayed-url data-lzl-src data-cfsrc data-ezsrc data-ks-lazyload nitro-lazy-src lazy-src`.split(
    /\s+/,
  );
const LAZY_SRCSET = ["data-srcset", "data-lazy-srcset", "data-original-set", "data-lzl-srcset", "nitro-lazy-srcset"];
/** These attributes may name another picture, such as an enlargement, so they count only if `src` is a placeholder. */
const OTHER_SRC = /(^|[-_])(src|original|image|img|url|bg|background|lazy|lazyload)([-_]|$)/;
const NOT_THE_IMAGE = /pin|post|link|href|share|fallback|error|placeholder|hover|title|caption|description|meta|alt/;
const PLACEHOLDER_NAME =
  /(^|[-_.])(blank|spacer|pixel|placeholder|lazy|lazyload|loading|loader|spinner|transparent|trans|dummy|empty|1x1|1px|lqip)([-_.]|$)|^(gr[ae]y|clear|cleardot)\.(gif|png)$/i;
const BACKGROUND = /background(?:-image)?\s*:[^;(]{0,100}url\(\s*["']?([^"')]+)/i;
const MEDIA = new Set(["img", "source", "iframe", "video", "audio", "amp-img"]);
/** The markup of one image is shorter than this. */
const MAX_NOSCRIPT_CHARS = 20_000;

/**
 * The address, as written, of what an image or another embedding element shows once it has loaded. A placeholder is
 * returned only where the page names nothing better.
 */
export function imageAddress(element: Element): string | null {
  if (element.name === "noscript") return inNoscript(element);
  if (element.name === "picture") {
    const [image] = findElements(element, () => true, "img");
    return image ? imageAddress(image) : inSources(element);
  }
  const { name, attribs, parent } = element;
  const src = attribs.src?.trim() ?? null;
  // On a script or a widget, `data-src` beside `src` is a setting.
  if (src !== null && !MEDIA.has(name)) return src;
  const own = ownAddress(element);
  if (isFinal(own, src)) return own;
  const others = [
    name === "img" && parent && isTag(parent) && parent.name === "picture" ? inSources(parent) : null,
    name === "video" || name === "audio" ? inSources(element) : null,
    name === "img" ? besideInNoscript(element) : null,
    MEDIA.has(name) ? inOtherAttribute(element) : null,
  ];
  const better = others.find((address) => address !== null && !isPlaceholder(address));
  return better ?? own ?? src ?? attribs["data-bg"] ?? BACKGROUND.exec(attribs.style ?? "")?.[1]?.trim() ?? null;
}

/** Like `imageAddress`, for an `<img>` or another media element. It makes objects only of neighbours that may know better. */
export function flatImageAddress(page: FlatPage, index: number): string | null {
  const tag = page.toTag(index);
  const parent = page.parent(index);
  const next = page.end(index) < page.end(parent) ? page.name(page.end(index)) : "";
  const inPicture = page.name(parent) === "picture";
  const hasCopy = inPicture || [page.name(page.previous(index)), next].includes("noscript");
  const isEnough = tag.name === "img" && (!hasCopy || isFinal(ownAddress(tag), tag.attribs.src?.trim() ?? null));
  return imageAddress(isEnough ? tag : page.toObjectIn(inPicture ? page.parent(parent) : parent, index));
}

/** Whether the address in an element's own attributes needs no other. */
function isFinal(own: string | null, src: string | null): boolean {
  return own !== null && (!isPlaceholder(own) || (own !== src && isAddress(own)));
}

/** An element's `src`, unless that only stands in for an address that a lazy loader will put there. */
export function loadedSrc(element: Element): string | null {
  const src = element.attribs.src?.trim() ?? null;
  return isLazySrc(element.name, src) ? imageAddress(element) : src;
}

export function isLazySrc(elementName: string, src: string | null): boolean {
  return MEDIA.has(elementName) && (src ? isPlaceholder(src) : elementName === "img");
}

/** The address of the widest or densest candidate, split as the HTML standard says: an address may hold commas. */
export function largestInSrcset(srcset: string): string | null {
  const addresses = /[^\t\n\f\r ,][^\t\n\f\r ]*/g;
  let largest: string | null = null;
  let largestSize = -1;
  for (let match = addresses.exec(srcset); match; match = addresses.exec(srcset)) {
    let [address] = match;
    let size = 1;
    if (address.endsWith(",")) {
      let end = address.length;
      while (address[end - 1] === ",") end--;
      address = address.slice(0, end);
    } else {
      const comma = srcset.indexOf(",", addresses.lastIndex);
      const end = comma < 0 ? srcset.length : comma;
      size = Number.parseFloat(srcset.slice(addresses.lastIndex, end)) || 1;
      addresses.lastIndex = end;
    }
    if (address.startsWith("data:")) size = 0;
    if (size > largestSize) [largest, largestSize] = [address, size];
  }
  return largest;
}

function ownAddress({ attribs }: Element): string | null {
  // A lazy attribute is trusted whatever its file is called.
  const lazy = LAZY_SRC.find((name) => isAddress(attribs[name]?.trim()));
  if (lazy) return attribs[lazy]!.trim();
  const ofSet = (name: string): string | undefined => (attribs[name] && largestInSrcset(attribs[name])) || undefined;
  const lazySets = LAZY_SRCSET.map(ofSet).filter(isAddress);
  const src = attribs.src?.trim();
  // With no `srcset` yet, `src` is at best a blurred preview of the lazy set.
  const written = "srcset" in attribs ? [src, ...lazySets, ofSet("srcset")] : [...lazySets, src];
  const candidates = written.filter((address): address is string => Boolean(address));
  const named = candidates.find((address) => !isPlaceholder(address));
  return named ?? candidates.find((address) => !address.startsWith("data:")) ?? candidates[0] ?? null;
}

/** False for a flag such as `data-lazy="true"`, and for a template such as `photo_{width}x.jpg`. */
function isAddress(value: string | undefined): value is string {
  return value !== undefined && /[/?]|\.[a-z]/i.test(value) && !/^(data|about):|[{}<>]|%7Bwidth/i.test(value);
}

function isPlaceholder(address: string): boolean {
  if (/^(data:|about:|javascript:|#|\/\/:0$)/i.test(address)) return true;
  const path = address.split(/[?#]/, 1)[0]!;
  const file = path.slice(path.lastIndexOf("/") + 1);
  // A placeholder has a short name. `google-pixel-9-front.jpg` is a photograph.
  if (/\.(jpe?g|webp|avif)$/i.test(file)) return /placeholder|lqip|^(blank|spacer|loading|lazy|1x1)\./i.test(file);
  return PLACEHOLDER_NAME.test(file) && (/placeholder/i.test(file) || file.split(/[-_]/).length <= 3);
}

function inOtherAttribute({ attribs }: Element): string | null {
  for (const [name, value] of Object.entries(attribs)) {
    if (name === "src" || !OTHER_SRC.test(name) || NOT_THE_IMAGE.test(name)) continue;
    const address = value.trim();
    const isImage = name.includes("src") || /\.(jpe?g|png|gif|webp|avif|svg)($|\?)/i.test(address);
    if (isImage && isAddress(address) && !/\s/.test(address)) return address;
  }
  return null;
}

const sourceAddresses = new WeakMap<Element, string | null>();

/** A `<source>` that holds for every screen comes before those for some. */
function inSources(parent: Element): string | null {
  if (!sourceAddresses.has(parent)) {
    const sources = parent.children.filter(isTag).filter(({ name }) => name === "source");
    const addresses = [...sources.filter(({ attribs }) => !attribs.media), ...sources].map(ownAddress);
    sourceAddresses.set(parent, addresses.find((address) => address !== null && !isPlaceholder(address)) ?? null);
  }
  return sourceAddresses.get(parent) ?? null;
}

/** Lazy loaders put a plain copy of the image in a `<noscript>` right after it, or right before it. */
function besideInNoscript(image: Element): string | null {
  const { parent } = image;
  const places = parent && isTag(parent) && parent.name === "picture" ? [image, parent] : [image];
  for (const place of places) {
    const after = neighbour(place, "next");
    if (after?.name === "noscript") return inNoscript(after, image);
    const before = neighbour(place, "prev");
    if (before?.name === "noscript" && neighbour(before, "prev")?.name !== place.name) return inNoscript(before, image);
  }
  return null;
}

function neighbour(element: Element, side: "prev" | "next"): Element | null {
  let node: AnyNode | null = element[side];
  while (node && !isTag(node) && !(isText(node) && node.data.trim())) node = node[side];
  return node && isTag(node) ? node : null;
}

/** A counting pixel is not a copy of `original`, and nor is an image with another description. */
function inNoscript(noscript: Element, original?: Element): string | null {
  const markup = ownText(noscript);
  const tree = markup.length <= MAX_NOSCRIPT_CHARS && /<img/i.test(markup) ? parseHtml(markup) : noscript;
  const [copy] = findElements(tree, ({ attribs }) => attribs.width !== "1" && attribs.width !== "0", "img");
  if (!copy || (copy.attribs.alt && original?.attribs.alt && copy.attribs.alt !== original.attribs.alt)) return null;
  return ownAddress(copy);
}
