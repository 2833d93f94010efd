import { grantedAddress } from "../../engine/delivery/grants.ts";
import { noSuchPool } from "../../engine/proxy/operator.ts";
import { refuse } from "../../spider/task/problem.ts";
import { sinksOf } from "../../spider/task/sinks.ts";
import type { Task } from "../../spider/task/task.ts";
import type { Scope } from "./methods.ts";

/** For an early word only: the leader and the workers ask again as they connect, so a grant can be withdrawn. */
export function checkGranted(
  { grants = new Map(), proxyPools, tenant }: Scope,
  { name, definition, fetching }: Task,
): void {
  const pool = fetching.proxy?.pool;
  if (pool && !proxyPools?.get(pool)?.isFor(tenant)) refuse(["proxy", "pool"], noSuchPool(pool));
  for (const plan of sinksOf(definition).filter(({ type }) => type === "granted")) {
    const found = grantedAddress(grants, plan, { tenant, name });
    if (typeof found === "string") refuse([...plan.path, "grant"], found);
  }
}
