/** The http(s) URL that someone means, who may have left out its scheme; null if there is none. */
export function addressIn(typed: string): string | null {
  const text = typed.trim();
  const isLocal = /^(localhost|[\d.]+|\[.*\])([:/]|$)/i.test(text);
  const hasScheme = /^[a-z][\w+.-]*:(?!\d+(\/|$))/i.test(text);
  const whole = hasScheme ? text : `${isLocal ? "http" : "https"}://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : null;
  // Chrome escapes a space in a host, where the standard refuses it.
  return url && /^https?:$/.test(url.protocol) && !url.host.includes("%") ? url.href : null;
}
