import { grantedAddress } from "../../engine/delivery/grants.ts";
import { refuse } from "../../spider/task/problem.ts";
import { sinksOf } from "../../spider/task/sinks.ts";
import type { Task } from "../../spider/task/task.ts";
import type { Scope } from "./methods.ts";

/** For an early word only: the leader asks again whenever it connects, so a grant can be withdrawn. */
export function checkGranted({ grants = new Map(), tenant }: Scope, { name, definition }: Task): void {
  for (const plan of sinksOf(definition).filter(({ type }) => type === "granted")) {
    const found = grantedAddress(grants, plan, { tenant, name });
    if (typeof found === "string") refuse([...plan.path, "grant"], found);
  }
}
