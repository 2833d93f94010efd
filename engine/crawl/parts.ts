import type { Log } from "../log.ts";
import type { Rest } from "../ports/rests.ts";
import type { Run } from "../ports/run.ts";
import type { Store } from "../ports/store.ts";
import type { DescriptorBudget } from "../resources/descriptors.ts";
import type { CrawlDependencies } from "./dependencies.ts";
import type { CrawlMeter } from "./meter.ts";

/** All that one crawl of a run is made from. */
export interface CrawlParts extends CrawlDependencies {
  store: Store;
  runId: number;
  /** The run as it was lately read, which saves the store some work. */
  run?: Run;
  processId: string;
  workerId?: string;
  log: Log;
  /** The most requests that this crawl may have in flight at the moment. */
  capacity: () => number;
  /** By default, the budget that the whole process shares. */
  descriptors?: DescriptorBudget;
  /** Makes a call to the store when it is this crawl's turn. */
  inTurn?: <T>(call: () => Promise<T>) => Promise<T>;
  /** Waits out a rest, or says that the crawl is to end instead. Without it, a crawl with nothing to do keeps claiming. */
  rest?: (rest: Rest) => Promise<"over" | "leave">;
  meter?: CrawlMeter;
  capMs?: (host: string) => number;
  /** How long requests under way may take to finish once the crawl is told to stop. */
  drainMs: number;
  /** Masks the task's credentials in what is archived. */
  hide?: (text: string) => string;
  /** Is told each token that a login has got, for `hide` to mask. */
  onToken?: (token: string) => void;
  /** Marks the secrets in a form that Chrome has filled in, however short, for `hide` to find. */
  markTyped?: (text: string) => string;
}
