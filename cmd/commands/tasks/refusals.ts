// The commands for what sinks have refused.
import type { ClientFlags } from "../../client/rpc.ts";
import { withClient } from "../../client/client.ts";
import { printJson, printLines, writeOut } from "../../print/terminal.ts";
import { counted } from "../../../engine/log.ts";

type SinkFlags = ClientFlags & { sink?: string; all?: boolean };

/** Written a page at a time, since a sink may have refused a whole run. */
export function refusals(name: string, flags: SinkFlags): Promise<void> {
  return withClient(flags, async (client) => {
    let [cursor, count] = ["", 0];
    do {
      const page = await client.call("listRefusals", { name, sink: flags.sink ?? "", cursor, limit: 1000 });
      if (flags.json) {
        const entries = page.refusals.map((refusal) => `\n${JSON.stringify(refusal)}`);
        await writeOut(`${cursor ? (entries.length ? "," : "") : '{"refusals":['}${entries.join(",")}`);
      } else if (page.refusals.length) {
        await printLines(
          page.refusals.map(({ sink, run_id: run, id, reason, item }) => {
            return `${sink}  run ${run}  ${typeof item?._url === "string" ? item._url : id}  ${reason}`;
          }),
        );
      }
      [cursor, count] = [page.next_cursor, count + page.refusals.length];
    } while (cursor);
    if (flags.json) await writeOut("\n]}\n");
    else if (!count) await printLines(["Nothing is set aside"]);
  });
}

export function resend(name: string, flags: SinkFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const { queued } = await client.call("resend", { name, sink: flags.sink ?? "", all: flags.all ?? false });
    if (flags.json) return printJson({ queued });
    if (!queued) return printLines(["Nothing to send again"]);
    return printLines([
      `Queued ${counted(queued, "item")} again. A server sends them by itself; without one, \`spinneret deliver\` or the next run does`,
    ]);
  });
}
