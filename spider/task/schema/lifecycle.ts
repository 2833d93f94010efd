// Settings around a run: when it starts, what it takes from earlier ones, and where its results go.
import { z } from "zod";
import { checks } from "../checks.ts";
import { intake } from "./intake.ts";
import { notifyKeys } from "./notify.ts";
import { schedule } from "./schedule.ts";
import { sink } from "./sinks.ts";
import { oneOrMany } from "./values.ts";

export const lifecycle = z
  .strictObject({
    ...schedule.shape,
    reload: z.boolean().describe("False skips the pages whose items an earlier run stored."),
    conditional_requests: z.boolean().describe("False fetches every page in full, whatever an earlier run has."),
    checks: checks.describe("What a run must meet to succeed. False turns the checks off."),
    sinks: oneOrMany(sink).describe("Outside systems that items are delivered to."),
    intake: oneOrMany(intake).describe("Queues that the run takes URLs from, for as long as it is open."),
    standing: z.boolean().describe("Keeps the run open for more requests when nothing is queued."),
    archive: z.boolean().describe("Keeps the responses."),
    ...notifyKeys,
  })
  .partial();

export type LifecycleInput = z.output<typeof lifecycle>;
