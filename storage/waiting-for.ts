import { isFinished, type Run } from "../engine/run.ts";
import { DEAD_AFTER_MS, HEARTBEAT_MS, localProcessName } from "../engine/store.ts";
import { LACKS_SECRET, type Wait } from "../engine/wait.ts";
import type { HostState, RunHostRow } from "./frontier/run-hosts.ts";
import { newProgress, type Progress, type RunRow } from "./run-row.ts";
import type { Sql } from "./sql/database.ts";

/** What holds a run back, judged by the host that is due first. */
export async function waitingFor(sql: Sql, run: Run): Promise<Wait | null> {
  if (isFinished(run.status)) return null;
  if (run.status === "PAUSED") {
    const text = "SELECT note FROM run_events WHERE run_id = ? AND status = 'PAUSED' ORDER BY seq DESC LIMIT 1";
    const note = (await sql.all<{ note: string }>(text, [run.id]))[0]?.note ?? "";
    return note.startsWith(LACKS_SECRET) ? { reason: "secret", note } : { reason: "resume" };
  }
  const now = await sql.now();
  if (run.local) {
    const name = localProcessName({ tenant: run.tenant, name: run.task });
    const alive = await sql.all("SELECT id FROM processes WHERE name = ? AND beat_at > ?", [name, now - DEAD_AFTER_MS]);
    if (!alive.length) return { reason: "run_command" };
  }
  if (run.status === "PENDING") return { reason: "seeds" };
  if (run.status === "SCHEDULING") return { reason: "worker" };

  const [row] = await sql.all<Pick<RunRow, "progress">>("SELECT progress FROM runs WHERE id = ?", [run.id]);
  const { lackedProxyAt, session } = row ? (JSON.parse(row.progress) as Progress) : newProgress();
  if (now - lackedProxyAt < 2 * HEARTBEAT_MS) return { reason: "proxies" };
  if (session.requestId && !session.open) return { reason: "login" };

  const [first] = await sql.all<RunHostRow>(
    `SELECT * FROM run_hosts ${sql.dialect.useIndex("run_hosts_by_due")} WHERE run_id = ? AND due_at >= 0 ORDER BY due_at LIMIT 1`,
    [run.id],
  );
  if (!first || run.status === "CANCELLING") return { reason: "responses" };
  const state = JSON.parse(first.state) as HostState;
  const where = { host: first.host, forMs: Math.max(0, Math.round((first.due_at ?? now) - now)) };
  if (state.heldBy === "retry_after" || state.heldBy === "host_concurrency") return { reason: state.heldBy, ...where };
  if (state.breaker.restUntil !== null) return { reason: "host_resting", ...where };
  if (state.robots.asked && state.robots.fetchedAt === null) return { reason: "robots_txt", ...where };
  if (state.queued === 0) return { reason: "retry_backoff", ...where };
  return state.heldBy ? { reason: state.heldBy, ...where } : null;
}
