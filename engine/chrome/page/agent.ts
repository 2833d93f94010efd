import { randomBytes } from "node:crypto";
import { ACTIVITY } from "./activity.ts";
import { CONTENT } from "./content.ts";
import { CONTROLS } from "./controls.ts";

/** What our script in the page can be asked. */
export interface Agent {
  activity(): { parsed: boolean; stillMs: number; timers: boolean };
  frame(): void;
  /** An action is about to be done; tickers that run already are not its effect. */
  beginRound(): void;
  park(): void;
  address(): string;
  /** Whether it has scripts and little else. */
  isInterstitial(): boolean;
  /** Null when it is longer than that. */
  html(maxLength: number): string | null;
  /** `fresh` counts what was never seen before; `snapshot` is the DOM of the last survey, if some of it is lost. */
  survey(isFirst: boolean): { fresh: number; snapshot: string | null };
  has(selector: string): boolean;
  canUse(selector: string): boolean;
  aim(selector: string): { x: number; y: number } | "gone" | null;
  focus(selector: string, value: string): "focused" | "set" | "refused";
  select(selector: string, value: string): boolean;
  scroll(selector: string | null): boolean;
}

/** A top-level constant is no property of `window`, so a page cannot list it. */
const NAME = `_${randomBytes(8).toString("hex")}`;

export const AGENT_SOURCE = `const ${NAME} = window === top && (() => { const agent = {}; ${ACTIVITY}${CONTENT}${CONTROLS} return agent; })();`;
export const NO_AGENT = "no agent";

/** The arguments travel as JSON, so text stays text. */
export function agentCall(method: keyof Agent, args: unknown[]): string {
  return `typeof ${NAME} === "undefined" ? "${NO_AGENT}" : ${NAME}.${method}(${args.map((arg) => JSON.stringify(arg)).join(",")})`;
}
