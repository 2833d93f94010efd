import type { Snapshot } from "../../proto/messages.ts";
import { CallError, send } from "./client.ts";

/** A connection that is cut on the way may never close. */
const SILENT_MS = 6000;

/** One Watch stream. It always ends by throwing. */
export async function readSnapshots(take: (snapshot: Snapshot) => void, until: AbortSignal): Promise<never> {
  const silent = new AbortController();
  const wait = (): number => window.setTimeout(() => silent.abort(), SILENT_MS);
  let timer = wait();
  try {
    const response = await send("watch", {}, { signal: AbortSignal.any([until, silent.signal]) });
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      const { done, value } = await reader.read();
      until.throwIfAborted();
      if (done) throw new Error("the stream has ended");
      clearTimeout(timer);
      timer = wait();
      const lines = (rest + value).split("\n");
      rest = lines.pop()!;
      for (const line of lines) {
        const message = JSON.parse(line) as Snapshot | { error: { status: string; message: string } };
        if ("error" in message) throw new CallError(message.error.status, message.error.message);
        take(message);
      }
    }
  } finally {
    clearTimeout(timer);
    silent.abort();
  }
}
