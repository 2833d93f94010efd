import { type ClientFlags, withClient } from "../client/client.ts";
import { scheduleText } from "../print/schedule-lines.ts";
import { printJson, printLines } from "../print/terminal.ts";

export function changeSchedule(change: "start" | "stop", name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const schedule = await client.call(`${change}Schedule`, { name });
    return flags.json ? printJson(schedule) : printLines([`${name}: ${scheduleText(schedule)}`]);
  });
}
