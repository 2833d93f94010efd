import type { Failure, Outcome } from "../../engine/frontier.ts";
import { afterFault, CLOSED } from "../../engine/politeness/breaker.ts";
import { paceOf } from "../../engine/politeness/budget.ts";
import { pause, pushesBack, recover, slowDown } from "../../engine/politeness/slowdown.ts";
import type { RunHost } from "./run-hosts.ts";
import type { RunTransaction } from "./run-transaction.ts";

export interface Exchange {
  host: RunHost;
  outcome: Outcome;
  firstAttempt: boolean;
  capMs: number;
}

/** Learns from one exchange how a host is doing. Answers with a failure for all its requests, if it is given up. */
export function observe(tx: RunTransaction, { host, outcome, firstAttempt, capMs }: Exchange): Failure | null {
  const { lease, answer, result } = outcome;
  const { state, name } = host;
  // Nothing was sent, so the host has shown nothing; and its other requests would be refused too.
  if (result.kind === "failed" && result.failure.reason === "address_refused") return result.failure;
  const budget = tx.budgets.of(name);
  const fault = result.kind === "failed" && result.failure.transient ? result.failure : null;

  if (answer && pushesBack(answer)) {
    pause(budget, answer, tx.now);
    if (budget.pausedUntil > tx.now) state.heldBy = "retry_after";
    // A request that is refused again and again says more about itself than about the host.
    if (firstAttempt) slowDown(budget, paceOf(budget, tx.task.politeness, capMs), answer, lease.bookedAt, tx.now);
    tx.budgets.calm(name, tx.now);
  } else if (!fault) {
    recover(budget);
    state.served += 1;
  }
  if (!fault) {
    state.breaker = CLOSED;
    return null;
  }

  const breaker = afterFault(
    state.breaker,
    { answer, firstAttempt, probe: lease.probe },
    tx.task.fetching.retry,
    tx.now,
  );
  if (breaker === "give_up") {
    state.breaker = CLOSED;
    return {
      reason: answer?.blocked ? "blocked" : "host_down",
      detail: `${name} kept failing, at last with: ${fault.detail}`,
      transient: false,
    };
  }
  if (breaker.restUntil !== null && state.breaker.restUntil === null) tx.budgets.calm(name, tx.now);
  state.breaker = breaker;
  return null;
}
