// A hook sees a secret as its reference, and may move that about in the request.
import type { Json } from "../../spider/json.ts";
import type { HookAnswer, HookCall } from "../../spider/script/hook-call.ts";
import { mapTexts } from "../../spider/task/plain.ts";
import type { HookCaller } from "../read/page-reader.ts";
import { IN_TEXT, syntaxOf, type Tokens } from "./tokens.ts";

export function withReferences(callHook: HookCaller, tokens: Tokens): HookCaller {
  const shown = <Part>(part: Part): Part => mapTexts(part as Json, (text) => tokens.toStored(text, IN_TEXT)) as Part;

  async function call(asked: HookCall, signal: AbortSignal): Promise<HookAnswer> {
    if (asked.hook === "item_pipeline") return callHook(asked, signal);
    if (asked.hook === "post_response")
      return callHook({ ...asked, page: { ...asked.page, request: shown(asked.page.request) } }, signal);
    const { headers, body } = asked.request;
    const [, type] = Object.entries(headers).find(([name]) => name.toLowerCase() === "content-type") ?? [];
    const request = { ...shown(asked.request), body: body && tokens.toStored(body, syntaxOf(type)) };
    const answer = await callHook({ ...asked, request }, signal);
    if (answer.kind !== "request") return answer;
    const sent = mapTexts(answer, tokens.fromStored) as typeof answer;
    // What the hook has left alone is sent byte for byte.
    if (answer.url === request.url) sent.url = asked.request.url;
    if (answer.body === request.body) sent.body = body;
    return sent;
  }
  return call as HookCaller;
}
