import type { Blobs } from "../../engine/blobs.ts";
import type { Log } from "../../engine/log.ts";
import type { Store } from "../../engine/store.ts";
import type { Attendant } from "./duties.ts";

/** Deletes the runs that their tasks no longer keep. */
export function pruner({ duties }: Store, blobs: Blobs | null, log: Log, stop: AbortSignal): Attendant {
  return {
    kinds: ["prune", "sweep"],
    async perform(duty) {
      if (duty.kind === "sweep") return duties.sweep(duty.id, blobs);
      const runs = await duties.prune(duty, stop);
      if (runs.length) log.info("Pruned old runs", { tenant: duty.tenant, task: duty.name, runs: runs.length });
    },
  };
}
