// A site's CSS, with nothing left in it that names something to load.

const URL_VALUE = /\burl\(\s*(?:"[^"\n]*"\s*|'[^'\n]*'\s*|[^()"']*)\)/gi;
/** A name with its escapes, and the bracket that makes it a function. */
const NAME = /((?:[\w-]+|\\[\da-f]{1,6}(?:\r\n|[ \t\n\r\f])?|\\[^\n\r\f])+)(\(?)/gi;
const ESCAPE = /\\([\da-f]{1,6})\s*|\\(.)/gis;
const LOADS = /(url|src|image|image-set)$/i;

function unescaped(name: string): string {
  return name.replace(
    ESCAPE,
    (_, hex?: string, sign?: string) => sign ?? String.fromCharCode(Math.min(0xfffd, parseInt(hex!, 16))),
  );
}

/**
 * The first pass is for looks: a background keeps its colour. The second is the guarantee: however a function that
 * takes an address is spelt, it becomes one that no browser knows. A constructed sheet has no `@import` in any case.
 */
export function withoutLoads(css: string): string {
  return css
    .replace(/\s+/g, (space) => (space.length > 2 ? "\n" : space))
    .replace(URL_VALUE, "none")
    .replace(NAME, (whole, name: string, bracket: string) =>
      bracket && LOADS.test(unescaped(name)) ? "inert(" : whole,
    );
}

/** The copy's links have no `href`, so the site's rules for links look for the mark that stands in for it. */
export function forCopy(sheet: string): string {
  return withoutLoads(sheet)
    .replace(/@import\b(?:"[^"\n]*"|'[^'\n]*'|[^;{}])*;?/gi, "")
    .replace(/:(any-)?link\b(?!-)|\[href\]/g, "[data-spinneret-link]");
}
