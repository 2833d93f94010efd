// Recognises errors that mean that this machine has run out of something. They say nothing about a host or a page.
import { closeSync, openSync } from "node:fs";
import { isIPv6 } from "node:net";
import { devNull, networkInterfaces } from "node:os";

const SHORTAGE_CODES = new Set(["EMFILE", "ENFILE", "ENOBUFS", "ENOMEM", "EAGAIN", "EADDRINUSE", "EAI_MEMORY"]);
/** A step that fails for want of a descriptor closes those it already had, so a few may be free again. */
const PROBE_DESCRIPTORS = 8;

/** Whether the error, or any of its causes, says that descriptors, local ports or kernel memory have run out. */
export function isShortage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (error instanceof AggregateError && error.errors.some(isShortage)) return true;
  const { code = "", address = "", port } = error as NodeJS.ErrnoException & { address?: string; port?: number };
  // The same code comes for port 0 and for IPv6 on a machine without it, and waiting would help neither.
  if (code === "EADDRNOTAVAIL") return Boolean(port) && (!isIPv6(address) || hasIPv6For(address));
  return SHORTAGE_CODES.has(code) || isShortage(error.cause);
}

/**
 * Tries to open a few files. The resolver and SQLite do not pass the cause on: without a descriptor, one says that
 * the name does not exist and the other that it cannot open its file.
 */
export function isOutOfDescriptors(): boolean {
  const opened: number[] = [];
  try {
    while (opened.length < PROBE_DESCRIPTORS) opened.push(openSync(devNull, "r"));
    return false;
  } catch (error) {
    return isShortage(error);
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

function hasIPv6For(target: string): boolean {
  const fits = (own: string): boolean => (target === "::1" ? own === "::1" : /^[23][\da-f]{3}:/i.test(own));
  try {
    return Object.values(networkInterfaces()).some((each) => each?.some(({ address }) => fits(address)));
  } catch {
    // Listing them takes a descriptor too.
    return isOutOfDescriptors();
  }
}
