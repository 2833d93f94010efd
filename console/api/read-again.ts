import type { Query } from "@tanstack/react-query";
import { queries } from "./queries.ts";

let [wanted, reading] = [false, false];

function isDue({ queryKey, state: { data, error } }: Query): boolean {
  // A blob never changes, and a preview would ask the site again.
  if (!/^(get(?!Blob)|list)/.test(String(queryKey[0]))) return false;
  // Reading a list again means every page that is held, so one that someone has scrolled far into stays still.
  const pages = (data as { pages?: unknown } | undefined)?.pages;
  return error !== null || !Array.isArray(pages) || pages.length <= 2;
}

/** One round at a time: on a busy cluster, each would otherwise cancel the last before it had its answers. */
export async function readAgain(): Promise<void> {
  wanted = true;
  if (reading) return;
  for (reading = true; wanted; ) {
    wanted = false;
    await queries.invalidateQueries({ predicate: isDue });
  }
  reading = false;
}
