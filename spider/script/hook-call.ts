// What the engine asks of a task's hooks, and what they answer. It is plain data, so it can cross to a thread.
import type { JsonObject } from "../json.ts";
import type { Page, ReadFailure } from "../reading.ts";
import type { Action } from "../task/chrome.ts";

export interface HookRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body: string | null;
  kind: string;
  rule: string;
  carry: JsonObject;
}

export type HookCall =
  | { hook: "pre_request"; request: HookRequest }
  | { hook: "page_interaction"; request: HookRequest; navigated: boolean }
  | { hook: "post_response"; page: Page }
  | { hook: "item_pipeline"; index: number; item: JsonObject };

export interface HookFailure {
  kind: "failed";
  reason: ReadFailure;
  detail: string;
}

export interface HookAnswers {
  pre_request: ({ kind: "request" } & Pick<HookRequest, "url" | "headers" | "body">) | { kind: "skip"; detail: string };
  page_interaction: { kind: "actions"; actions: Action[] };
  post_response: /** `body` is null where the text has not changed. */
    | { kind: "response"; status: number; headers: Record<string, string>; body: Uint8Array | null }
    | { kind: "fail" | "retry"; detail: string };
  item_pipeline: { kind: "item"; item: JsonObject | null };
}

export type HookAnswer<Hook extends HookCall["hook"] = HookCall["hook"]> = HookAnswers[Hook] | HookFailure;
