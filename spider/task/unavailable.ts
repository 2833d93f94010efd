import type { Json } from "../json.ts";
import { formatPath, type Path } from "./problem.ts";
import type { Task } from "./task.ts";

interface Unbuilt {
  /** Fits a key path, in which `*` stands for every rule name, field name and list position. */
  at: RegExp;
  /** Whether the value asks for the feature; by default, whether it is set to anything. */
  asks?: (value: Json) => boolean;
  /** The keys of the long spelling that end up here. */
  long?: string;
}

const isSet = (value: Json): boolean =>
  typeof value === "object" ? Object.keys(value ?? {}).length > 0 : value !== false && value !== 0;

/** When a feature is built, its row goes. */
const UNBUILT: Unbuilt[] = [];

/** These hold the user's own data, in which a key means nothing to us. */
const OPAQUE = /^(metadata|seeds(\.\*)?\.(json|form|carry)|rules\..*\.(json|form|default))$/;
const HOLDS_NAMES = /^(rules|rules\..*\.(fields|carry))$/;

/** The settings that are valid, but ask for a feature that this version lacks. `run` refuses a task that has any. */
export function unavailableSettings(task: Task): string[] {
  return [...findUnbuilt(task.definition, [], [])];
}

function* findUnbuilt(value: Json, path: Path, shape: string[], opaque = false): Generator<string> {
  const at = shape.join(".");
  const row = opaque ? undefined : UNBUILT.find((each) => each.at.test(at) && (each.asks ?? isSet)(value));
  if (row) {
    yield formatPath(path) + (row.long ? ` (long spelling: ${row.long})` : "");
  } else if (typeof value === "object" && value !== null) {
    const isList = Array.isArray(value);
    for (const [key, member] of Object.entries(value)) {
      const step = isList || HOLDS_NAMES.test(at) ? "*" : key;
      yield* findUnbuilt(member, [...path, isList ? Number(key) : key], [...shape, step], opaque || OPAQUE.test(at));
    }
  }
}
