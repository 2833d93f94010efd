/** The whole URLs that a pasted text may mean: two where it has no scheme, and none if it is no web address. */
export function urlsMeantBy(pasted: string): string[] {
  // Mail and chat programs wrap a URL in brackets or quotes, and break it over lines.
  const text = pasted
    .replace(/\s*[\r\n]\s*|[\u200b\ufeff]/g, "")
    .trim()
    .replace(/^[<"'`](.*)[>"'`]$/, "$1")
    .trim();
  const hasScheme = /^[a-z][a-z\d+-]*:(?!\d+(?:[/?#]|$))/i.test(text);
  if (!hasScheme && /^\/(?!\/)/.test(text)) return [];
  const urls = hasScheme ? [text] : ["https", "http"].map((scheme) => `${scheme}://${text.replace(/^\/\//, "")}`);
  return urls.filter((url) => /^https?:/i.test(url) && URL.canParse(url));
}
