import type { Blobs } from "../../engine/blobs.ts";
import { isFinished } from "../../engine/run.ts";
import type { NewMark, Store } from "../../engine/store.ts";
import type { SubmitTaskRequest, SubmitTaskResponse } from "../../proto/messages.ts";
import type { JsonObject } from "../../spider/json.ts";
import { POLITENESS_KEYS, revise } from "../../spider/task/revise.ts";
import { reportRun } from "../reports.ts";
import { checkBlobStore } from "./blobs.ts";
import { readSubmission } from "./submission.ts";

export async function submitTask(
  { store, blobs, tenant, once }: { store: Store; blobs: Blobs | null; tenant: string; once?: NewMark },
  request: SubmitTaskRequest,
  defaults: JsonObject,
): Promise<SubmitTaskResponse> {
  const task = await readSubmission(store, tenant, request.task ?? { content_type: "", text: "" }, defaults);
  checkBlobStore(blobs, task);
  const { name, definition } = task;
  const { version } = await store.tasks.save({ tenant, name }, definition);
  const saved = { name, version, started: false, run: null, applied: [], deferred: [] };
  if (request.start === false) return saved;

  const { run, created } = await store.runs.start({ tenant, name }, { local: false, once });
  const answer = { ...saved, started: created, run: await reportRun(store, run) };
  if (created || isFinished(run.status)) return answer;

  const running = await store.runs.definition(run.id);
  const revised = revise(running, definition, POLITENESS_KEYS);
  const applied = POLITENESS_KEYS.filter((key) => JSON.stringify(running[key]) !== JSON.stringify(definition[key]));
  if (applied.length) await store.runs.revise(run.id, revised.definition);
  return { ...answer, applied, deferred: revised.deferred };
}
