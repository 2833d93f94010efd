import { checkNotOver, firstTicks, timetableOf } from "../../spider/task/schedule/timetable.ts";
import { showMoment } from "../../spider/task/schedule/zone.ts";
import type { Task } from "../../spider/task/task.ts";

const SHOWN = 5;

/** When the task would run if it were submitted now, for `check`. Refuses a task whose time is over. */
export function nextRunsOf({ name, definition }: Task): { times: string[]; lines: string[] } {
  const [timetable, now] = [timetableOf(definition), Date.now()];
  checkNotOver(definition, now);
  const ticks = firstTicks(timetable, now, SHOWN);
  const shown = ticks.map(
    (at) => `  ${at === now ? "at once, since start_time has passed" : showMoment(at, timetable.timeZone)}`,
  );
  const title = `The ${timetable.cron === null ? "one run" : "next runs"} of "${name}" on a server, in ${timetable.timeZone}:`;
  return { times: ticks.map((at) => new Date(at).toISOString()), lines: ticks.length ? [title, ...shown] : [] };
}
