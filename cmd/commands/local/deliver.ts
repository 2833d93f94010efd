// Catches a task's sinks up with a data folder, without crawling.
import { localProcessName } from "../../../engine/ports/processes.ts";
import { DEFAULT_TENANT } from "../../../engine/ports/tenancy.ts";
import { Inspector } from "../../../service/reports/inspector.ts";
import { InputError } from "../../../spider/input-error.ts";
import { lockInFolder, openDataFolder } from "../../../storage/data-folder.ts";
import { checkLocalSinks, withSinks } from "../../../library/local/sinks.ts";
import { createLog } from "../../logger.ts";
import { summaryLines } from "../../print/progress.ts";
import { sinkAdvice, hasSinkFailed } from "../../print/sink-lines.ts";
import { printJson, printLines, StatusLine } from "../../print/terminal.ts";
import { loadConfigured } from "../../arguments/configured.ts";
import { withOwnSinks } from "../../../library/program.ts";
import { INTERRUPTED, stopSignal } from "../../signals.ts";
import type { RunFlags } from "./run.ts";

export async function deliver(file: string, flags: RunFlags & { drop?: string }): Promise<number> {
  const stop = stopSignal();
  const { program: loaded, config } = await loadConfigured(file, flags.config);
  const program = withOwnSinks(loaded);
  const { name, definition } = program.task;
  if (![definition.sinks ?? []].flat().length && flags.drop === undefined)
    throw new InputError(`${file}: the task has no sinks`);
  const line = new StatusLine();
  const log = createLog({
    level: flags.logLevel ?? config?.logLevel ?? "info",
    json: flags.json ?? false,
    write: (text) => line.say(text),
  });
  const options = { log, config: config ?? undefined, sinkWaitMs: flags.sinkWait };
  await checkLocalSinks(program, options);

  const ref = { tenant: DEFAULT_TENANT, name };
  const store = await openDataFolder(flags.data, { create: false, vault: config?.vault });
  const lock = lockInFolder(flags.data, localProcessName(ref));
  try {
    if (!lock) throw new InputError(`"${name}" is running on ${flags.data}, and delivers as it goes`);
    const inspector = new Inspector(store, ref.tenant);
    if (!(await inspector.run({ name })).local)
      throw new InputError(`the latest run of "${name}" belongs to \`spinneret serve\`, which delivers it`);
    await store.tasks.save(ref, definition, { trusted: true });
    if (flags.drop !== undefined) {
      const runs = await store.deliveries.drop(ref, flags.drop);
      log.info("Dropped what a sink had yet to get", { sink: flags.drop, runs });
    }
    await store.deliveries.enrol(ref);
    await withSinks(store, program, options, stop, async () => {});
    const report = await inspector.getStatus({ name });
    await (flags.json ? printJson(report) : printLines([...summaryLines(report), ...sinkAdvice(report, file, flags)]));
    return stop.aborted ? INTERRUPTED : Number(hasSinkFailed(report));
  } finally {
    await store.close();
    lock?.release();
  }
}
