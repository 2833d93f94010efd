// Every top-level setting of a task, declared once in settings/. The types `TaskInput` and `Task`, the validation,
// task.schema.json and the editor's help all derive from `SETTINGS`. schema/setting.ts explains each part of a
// declaration. CONTRIBUTING.md shows how to add one.
import type { z } from "zod";
import { type ChangePolicy, type Section, schemasOf, type ValuesOf } from "./schema/setting.ts";
import * as values from "./schema/values.ts";
import { BASIC_SETTINGS } from "./settings/basics.ts";
import { FETCHING_SETTINGS } from "./settings/fetching.ts";
import { OUTSIDE_SETTINGS } from "./settings/outside.ts";
import { POLITENESS_SETTINGS } from "./settings/politeness.ts";
import { RECRAWL_SETTINGS } from "./settings/recrawl.ts";
import { SCHEDULE_SETTINGS } from "./settings/schedule.ts";
import { SCOPE_SETTINGS } from "./settings/scope.ts";
import { WORK_SETTINGS } from "./settings/work.ts";

export const SETTINGS = {
  ...BASIC_SETTINGS,
  ...SCOPE_SETTINGS,
  ...POLITENESS_SETTINGS,
  ...FETCHING_SETTINGS,
  ...WORK_SETTINGS,
  ...SCHEDULE_SETTINGS,
  ...RECRAWL_SETTINGS,
  ...OUTSIDE_SETTINGS,
};

type Settings = typeof SETTINGS;
type Inputs = { [Key in keyof Settings]?: z.output<Settings[Key]["schema"]> };

/** A task in the short spelling. docs/tasks.md describes every key. */
export interface TaskInput extends Inputs {}

/** The members of one section of `Task` that come straight from a declaration's `value`. */
export type PlainSettings<In extends Section> = ValuesOf<Settings, In>;

/** The schema of each key. */
export const taskKeys = schemasOf(SETTINGS);
export const taskSchema = values.table<TaskInput>(taskKeys);

/** The settings that are read straight into a field of a section of the task. */
const PLAIN = Object.entries(SETTINGS).flatMap(([key, { field, read }]) => {
  const [section, name] = field?.split(".") ?? [];
  return name ? { key: key as keyof Settings, section, name, read } : [];
});

export function plainSettings<In extends Section>(input: TaskInput, section: In): PlainSettings<In> {
  const own = PLAIN.filter((plain) => plain.section === section);
  return Object.fromEntries(own.map(({ key, name, read }) => [name, read(input[key])])) as PlainSettings<In>;
}

/** Returns the keys of the settings whose `change` passes the test. */
export function settingKeys(test: (change: ChangePolicy) => boolean): string[] {
  return Object.entries(SETTINGS).flatMap(([key, { change }]) => (test(change) ? key : []));
}
