import type { Sql } from "./database.ts";

const TRUSTED_MS = 1000;

const readings = new WeakMap<Sql, { now: number; at: number }>();

/**
 * The database's time, for loops that only look for work. A server is asked once a second at most, so a step of its
 * clock may show that much later.
 */
export async function roughNow(sql: Sql): Promise<number> {
  if (!sql.dialect.hasOwnClock) return sql.now();
  const last = readings.get(sql);
  if (last && performance.now() - last.at < TRUSTED_MS) return last.now + Math.floor(performance.now() - last.at);
  const now = await sql.now();
  readings.set(sql, { now, at: performance.now() });
  return now;
}
