// Passes a page's links from a reading thread to its owner. Copying an object between threads costs as much as a dozen
// strings, and most links were on the pages before too. So both ends remember the same recent links, by number.
// Invariant: the receiver is given every list that the sender has packed, in the same order.
import type { Link } from "../../spider/request.ts";
import { areAlike } from "../recrawl/link-list.ts";

/** A remembered link's number; or a new link; or the key and then the URL of one that is like the link before in all else. */
export type PackedLinks = (number | Link | string)[];

const REMEMBERED = 4096;
const MAX_REMEMBERED_CHARS = 512;

/** A ring, in which a new link takes the place of the oldest. */
class RecentLinks {
  readonly links: Link[] = [];
  next = 0;

  add(link: Link): void {
    this.links[this.next] = link;
    this.next = (this.next + 1) % REMEMBERED;
  }
}

/** A link with values of its own seldom comes again, and may be large. */
function isWorthRemembering({ url, body, carry, headers, series }: Link): boolean {
  return url.length <= MAX_REMEMBERED_CHARS && body === null && carry === null && !headers && !series;
}

export class LinkSender {
  readonly #recent = new RecentLinks();
  readonly #numbers = new Map<string, number>();

  pack(links: Link[]): PackedLinks {
    const packed: PackedLinks = [];
    let before: Link | undefined;
    for (const link of links) {
      const number = this.#numbers.get(link.key);
      const known = number === undefined ? undefined : this.#recent.links[number];
      if (known?.url === link.url && areAlike(known, link)) packed.push(number!);
      else {
        if (before && areAlike(before, link)) packed.push(link.key, link.url);
        else packed.push(link);
        if (isWorthRemembering(link)) this.#remember(link);
      }
      before = link;
    }
    return packed;
  }

  #remember(link: Link): void {
    const { links, next } = this.#recent;
    const oldest = links[next];
    if (oldest && this.#numbers.get(oldest.key) === next) this.#numbers.delete(oldest.key);
    this.#numbers.set(link.key, next);
    this.#recent.add(link);
  }
}

export class LinkReceiver {
  readonly #recent = new RecentLinks();

  /** Pages share the links that it returns, so nobody may change one. */
  unpack(packed: PackedLinks): Link[] {
    const links: Link[] = [];
    for (let at = 0; at < packed.length; at++) {
      const entry = packed[at]!;
      if (typeof entry === "number") {
        links.push(this.#recent.links[entry]!);
        continue;
      }
      const link = typeof entry === "string" ? { ...links.at(-1)!, key: entry, url: packed[++at] as string } : entry;
      links.push(link);
      if (isWorthRemembering(link)) this.#recent.add(link);
    }
    return links;
  }
}
