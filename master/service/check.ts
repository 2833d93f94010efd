// What SubmitTask would say to a text, as data, with nothing saved.
import type { CheckTaskResponse, Document, TaskProblem } from "../../proto/messages.ts";
import { InputError } from "../../spider/input-error.ts";
import { isJsonObject, type JsonObject } from "../../spider/json.ts";
import { locate, positionOf } from "../../spider/outline/locate.ts";
import { outlineOf } from "../../spider/outline/outline.ts";
import { MAX_TASK_BYTES } from "../../spider/task/syntax.ts";
import { MASK_REFUSAL, maskRefusals } from "./mask.ts";
import type { Scope } from "./methods.ts";
import { submissionOf } from "./submission.ts";
import { checkStartable } from "./submit.ts";
import { formatOf, readLayer } from "./templates.ts";

const MAX_PROBLEMS = 20;

type Finding = Pick<TaskProblem, "message" | "kind">;

export async function checkTask(scope: Scope, given: Document | null): Promise<CheckTaskResponse> {
  const document = given ?? { content_type: "", text: "" };
  const answer: CheckTaskResponse = { problems: [], name: "", saved_version: 0, rules: [] };
  const findings: Finding[] = [];
  let stage = "invalid";
  let own: JsonObject = {};
  try {
    own = readLayer(document, "the task");
    const { name, definition } = await submissionOf(scope, own);
    answer.name = name;
    answer.saved_version = (await scope.store.tasks.get({ tenant: scope.tenant, name }))?.version ?? 0;
    answer.rules = isJsonObject(definition.rules) ? Object.keys(definition.rules) : [];
    stage = "cannot_start";
    await checkStartable(scope, definition);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // A refusal names one mask, but whoever edits a shown definition has them all to mend.
    const masks = stage === "invalid" ? maskRefusals(own) : [];
    const kind = error.message.endsWith(MASK_REFUSAL) ? "masked" : stage;
    if (!masks.includes(error.message)) findings.push({ message: error.message, kind });
    for (const message of masks.slice(0, MAX_PROBLEMS - 1)) findings.push({ message, kind: "masked" });
  }
  return { ...answer, problems: findings.length ? placed(findings, document) : [] };
}

function placed(findings: Finding[], document: Document): TaskProblem[] {
  const text = document.text.length > MAX_TASK_BYTES ? "" : document.text.replace(/^\uFEFF/, "");
  const { root } = outlineOf(text, formatOf(document));
  return findings.map((finding) => {
    const { key, span } = locate(finding.message, text, root);
    const position = span ? positionOf(text, span.from) : { line: 0, column: 0 };
    return { ...finding, key, ...position, length: span ? span.to - span.from : 0 };
  });
}
