// The pages of a generated web. Each host has `pages` of them: /p/0 leads to all, as a tree.

const FAN_OUT = 8;
const TEXT = "<p>A line of text, <em>such as</em> any page has, that the crawl must read past.</p>".repeat(12);

export const titleOf = (address, n) => `Page ${n} of ${address}`;

/** Hosts are numbered from 0, and lie in 127.1.0.0/16. */
export const addressOf = (host) => `127.1.${Math.floor(host / 250)}.${(host % 250) + 1}`;

/** Spread over all the earlier pages, so that no small cache of known links holds them. */
const earlier = (n, salt) => (Math.imul(n + salt, 2654435761) >>> 0) % (n + 1);

/** On average one link is new and six are known. `lastLinks` are further ones on the last page. */
export function pageOf({ hosts, pages, port, lastLinks = [] }, host, n) {
  const children = Array.from({ length: FAN_OUT }, (_, index) => n * FAN_OUT + index + 1);
  const parent = Math.max(0, Math.ceil(n / FAN_OUT) - 1);
  const numbers = [...children, 0, 1, 2, parent, earlier(n, 1), earlier(n, 2)].filter((to) => to < pages);
  const hrefs = [
    ...numbers.map((to) => `/p/${to}`),
    ...(hosts > 1 ? [`http://${addressOf((host + n + 1) % hosts)}:${port}/p/0`] : []),
    ...(n === pages - 1 ? lastLinks : []),
  ];
  const title = titleOf(addressOf(host), n);
  const links = hrefs.map((href) => `<li><a href="${href}">Another page</a>`).join("");
  return `<!doctype html><title>${title}</title><h1>${title}</h1>${TEXT}<ul>${links}</ul>`;
}
