// Copying an object between threads costs as much as copying a dozen strings, and most of a page's links differ only
// in their key and URL.
import type { Reading } from "../../spider/reading.ts";
import type { Link } from "../../spider/request.ts";
import { areAlike, encodeLinks, noteEncoded } from "../recrawl/link-list.ts";

/** A link, and the keys and URLs, in turn, of the links after it that are alike in all else. */
type Series = [first: Link, ...others: string[]];

export interface PackedReading {
  /** Without its links. */
  reading: Reading;
  series: Series[];
  /** The links as they are stored. */
  encoded?: Uint8Array;
}

export function pack(reading: Reading): PackedReading {
  if (!("links" in reading)) return { reading, series: [] };
  const series: Series[] = [];
  for (const link of reading.links) {
    const last = series.at(-1);
    if (last && areAlike(last[0], link)) last.push(link.key, link.url);
    else series.push([link]);
  }
  return { reading: { ...reading, links: [] }, series, encoded: encodeLinks(reading.links) };
}

export function unpack({ reading, series, encoded }: PackedReading): Reading {
  if (!("links" in reading)) return reading;
  for (const entries of series) {
    const [first] = entries;
    reading.links.push(first);
    for (let at = 1; at < entries.length; at += 2)
      reading.links.push({ ...first, key: entries[at] as string, url: entries[at + 1] as string });
  }
  if (encoded) noteEncoded(reading.links, encoded);
  return reading;
}
