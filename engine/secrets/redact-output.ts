// Hides secrets in everything that a crawl leaves for people to read: items, error details, logs and downloads.
import type { CrawlDependencies } from "../crawl/dependencies.ts";
import type { CrawlParts } from "../crawl/parts.ts";
import type { Frontier, Outcome, Result } from "../ports/frontier.ts";
import type { Log } from "../log.ts";
import { isTextType } from "./masked-body.ts";
import { hideInJson, type Redactor } from "./redactor.ts";
import { MASK } from "./written.ts";

export function redactOutput(options: CrawlParts, redactor: Redactor): CrawlParts {
  const { store, log, blobs } = options;
  const shown = (frontier: Frontier): Frontier => ({
    claim: (ask) => frontier.claim(ask),
    settle: (batch) =>
      frontier.settle({ ...batch, outcomes: batch.outcomes.map((one) => redactOutcome(one, redactor)) }),
  });
  return {
    ...options,
    store: { ...store, frontier: (asked) => shown(store.frontier(asked)) },
    log: redactLog(log, redactor),
    blobs: redactBlobs(blobs, redactor),
    hide: redactor.hide,
    onToken: (token) => redactor.addToken(token, MASK),
  };
}

function redactOutcome(outcome: Outcome, redactor: Redactor): Outcome {
  const { answer, result } = outcome;
  const hidden = (text: string | null): string | null => text && redactor.hide(text);
  return {
    ...outcome,
    answer: answer && { ...answer, etag: hidden(answer.etag), lastModified: hidden(answer.lastModified) },
    result: redactResult(result, redactor),
  };
}

function redactResult(result: Result, { hide, hideInMessage }: Redactor): Result {
  switch (result.kind) {
    case "page": {
      const items = result.items.map((item) => ({
        ...item,
        json: JSON.stringify(hideInJson<unknown>(JSON.parse(item.json), hide)),
      }));
      const probes = result.probes.map((probe) =>
        probe.assumed ? { ...probe, assumed: hideInMessage(probe.assumed) } : probe,
      );
      return { ...result, items, probes };
    }
    case "failed":
      return { ...result, failure: { ...result.failure, detail: hideInMessage(result.failure.detail) } };
    case "skipped":
    case "logged_out":
      return { ...result, detail: hideInMessage(result.detail) };
    case "render":
      return { ...result, why: hideInMessage(result.why) };
    default:
      return result;
  }
}

function redactLog(log: Log, { hideInMessage }: Redactor): Log {
  const at = (level: keyof Log) => (message: string, fields?: object) =>
    log[level](message, fields && hideInJson(fields, hideInMessage));
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** A download that is text is redacted byte for byte. Any other would be broken by it. */
function redactBlobs(blobs: CrawlDependencies["blobs"], { hide }: Redactor): CrawlDependencies["blobs"] {
  return {
    read: (...asked) => blobs.read(...asked),
    get: (runId, reference) => blobs.get(runId, reference),
    put(runId, reference, bytes, contentType, ending) {
      const kept = isTextType(contentType) ? Buffer.from(hide(Buffer.from(bytes).toString("latin1")), "latin1") : bytes;
      return blobs.put(runId, reference, kept, contentType, ending);
    },
  };
}
