// What JSON-LD and microdata both need to know of the schema.org vocabulary.

/** Properties that lead to another thing than the one that the page is about. */
export const RELATED = new Set([
  "isRelatedTo",
  "isSimilarTo",
  "isAccessoryOrSparePartFor",
  "isConsumableFor",
  "predecessorOf",
  "successorOf",
  "addOn",
  "citation",
  "mentions",
]);

/** Properties that a thing of any kind may have, so that a brand's or a review's says nothing of the product. */
const GENERIC = /^(@.*|name|alternateName|description|url|image|sameAs|identifier|author|text|date[A-Z].*)$/i;

/** Whether a nested thing's property may stand in for that of the thing around it, as an offer's price does. */
export function isInherited(property: string): boolean {
  return !GENERIC.test(property);
}

/** Whether a type, in lower case, is `wanted` or one of its usual kinds: a NewsArticle is an Article. */
export function isKindOf(type: string, wanted: string): boolean {
  if (wanted === "article" && type === "blogposting") return true;
  return wanted === "article" || wanted === "event" ? type.endsWith(wanted) : type === wanted;
}

/** `Product` for `schema:Product` and `https://schema.org/Product`. */
export function localName(term: string): string {
  return term.slice(Math.max(term.lastIndexOf("/"), term.lastIndexOf(":"), term.lastIndexOf("#")) + 1);
}
