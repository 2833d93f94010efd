/** Sets the `name=value` pairs in a URL's query. The other pairs stay byte for byte, and in their places. */
export function withParams(address: string, query: string): string {
  const nameOf = (pair: string): string => new URLSearchParams(pair).keys().next().value ?? "";
  const [, path = "", old = ""] = /^([^?#]*)\??([^#]*)/.exec(address) ?? [];
  const pairs = query.split("&");
  const replaced = new Set(pairs.map(nameOf));
  const before = old ? old.split("&") : [];
  const place = before.findIndex((pair) => replaced.has(nameOf(pair)));
  const kept = before.filter((pair) => !replaced.has(nameOf(pair)));
  return `${path}?${kept.toSpliced(place < 0 ? kept.length : place, 0, ...pairs).join("&")}`;
}
