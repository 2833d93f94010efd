const MILLISECONDS = new Map([
  ...["ms", "msec", "millisecond", "milliseconds"].map((unit) => [unit, 1] as const),
  ...["s", "sec", "secs", "second", "seconds"].map((unit) => [unit, 1000] as const),
  ...["m", "min", "mins", "minute", "minutes"].map((unit) => [unit, 60_000] as const),
  ...["h", "hr", "hour", "hours"].map((unit) => [unit, 3_600_000] as const),
  ...["d", "day", "days"].map((unit) => [unit, 86_400_000] as const),
]);
const NUMBER = /^\d+(\.\d+)?$/;

/** `"500ms"` or `"1h30m"` in ms; NaN if it is no duration. A bare number counts `bareUnitMs`, where a key has one. */
export function durationMs(value: string | number, bareUnitMs = Number.NaN): number {
  if (typeof value === "number" || NUMBER.test(value.trim())) return Number(value) && Number(value) * bareUnitMs;
  const text = value.trim().toLowerCase();
  if (!/^(\d+(\.\d+)?\s*[a-z]+\s*)+$/.test(text)) return Number.NaN;
  let totalMs = 0;
  for (const [, amount, unit = ""] of text.matchAll(/([\d.]+)\s*([a-z]+)/g)) {
    totalMs += Number(amount) * (MILLISECONDS.get(unit) ?? Number.NaN);
  }
  return totalMs;
}

/** `"10MB"` in bytes; NaN if it is no size. A kilobyte is 1,024 bytes, and a bare number is bytes. */
export function sizeBytes(value: string | number): number {
  const [, amount, prefix] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?$/.exec(String(value).trim().toLowerCase()) ?? [];
  return Math.floor(Number(amount) * 1024 ** (prefix ? "kmgt".indexOf(prefix) + 1 : 0));
}

/** The time between two starts at `"10/1s"` or `"600/m"`; 0 for `"none"`; NaN if it is no rate. */
export function rateIntervalMs(value: string): number {
  if (value.trim().toLowerCase() === "none") return 0;
  const [count = "", period = "", ...rest] = value.split("/").map((part) => part.trim());
  const intervalMs = durationMs(/^\d/.test(period) ? period : `1${period}`) / Number(count);
  const valid = !rest.length && NUMBER.test(count) && intervalMs > 0 && Number.isFinite(intervalMs);
  return valid ? intervalMs : Number.NaN;
}
