// From a submitted text to a task that a cluster can run. Nothing here reads a file or the environment.
import type { Store } from "../../engine/store.ts";
import type { Document } from "../../proto/messages.ts";
import type { JsonObject } from "../../spider/json.ts";
import { listOf, type OneOrMany } from "../../spider/task/input.ts";
import { layerOf, merge } from "../../spider/task/merge.ts";
import { parseTask } from "../../spider/task/parse.ts";
import { quote, refuse, within } from "../../spider/task/problem.ts";
import { parseTaskText } from "../../spider/task/syntax.ts";
import type { Task } from "../../spider/task/task.ts";
import { unavailableSettings } from "../../spider/task/unavailable.ts";
import { refuseMasks } from "./mask.ts";
import { isListName } from "./seeds.ts";

const MAX_TEMPLATES = 32;
const UPLOAD = "upload:";

export async function readSubmission(
  store: Store,
  tenant: string,
  document: Document,
  defaults: JsonObject,
): Promise<Task> {
  const { extends: templates, ...own } = layerOf(parseTaskText(document.text, formatOf(document), "the task"));
  const names = listOf(templates as OneOrMany<string> | undefined);
  if (names.length > MAX_TEMPLATES) refuse(["extends"], `a task may build on at most ${MAX_TEMPLATES} others`);
  let inherited = within("the operator's defaults", () => layerOf(defaults));
  for (const name of names) {
    const template = await store.tasks.get({ tenant, name });
    if (!template) refuse(["extends"], `there is no saved task ${quote(name)}`);
    inherited = merge(inherited, template.definition);
  }
  // Runs are stored by name, so a task must not get its template's.
  const { name: _name, ...below } = inherited;
  const task = parseTask(merge(below, own));
  if (own.name === undefined) refuse(["name"], "a submitted task needs a name");
  refuseMasks(task.definition);
  await checkStartable(store, tenant, task);
  return task;
}

function formatOf({ content_type: type, text }: Document): "toml" | "json" {
  if (/toml/i.test(type)) return "toml";
  return /json/i.test(type) || /^\s*[{/]/.test(text) ? "json" : "toml";
}

/** Refuses what could not take effect on a cluster. */
async function checkStartable(store: Store, tenant: string, task: Task): Promise<void> {
  checkPortable(task);
  if (!task.seeds.length && !task.sitemaps.length && task.seedsFile === null)
    refuse(["seeds"], "the task has no seeds; give seeds, seeds_file or sitemaps");
  if (task.seedsFile === null) return;
  const list = task.seedsFile.slice(UPLOAD.length);
  if (!task.seedsFile.startsWith(UPLOAD) || !isListName(list))
    refuse(
      ["seeds_file"],
      'the server reads no files; use `spinneret submit`, or upload the URLs and give "upload:LIST"',
    );
  if (!(await store.seedLists.get(tenant, list, 0)))
    refuse(["seeds_file"], `no list ${quote(list)} has been uploaded; its parts count from 0`);
}

/** Refuses what needs a feature that is lacking, or the code and the disk of the task's author. */
export function checkPortable(task: Task): void {
  const unavailable = unavailableSettings(task);
  if (unavailable.length) refuse([], `this version cannot run a task with ${unavailable.join(", ")}`);
  const coded = task.rules.find((rule) => rule.coded);
  if (coded) refuse(["rules", coded.name], "a rule written in code runs only with `spinneret run`");
  if (task.itemPipeline.length) refuse(["item_pipeline"], "hooks are code, and run only with `spinneret run`");
  if (task.output.path !== null)
    refuse(["output", "path"], "a server writes no files for a task; get the items with `spinneret export`");
}
