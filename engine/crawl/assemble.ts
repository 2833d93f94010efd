// Builds what a crawl needs from its task and the process's tools. Local runs, workers, previews and `try` all use it.
import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Task } from "../../spider/task/task.ts";
import type { Code } from "../recrawl/stamps.ts";
import type { CrawlDependencies } from "./dependencies.ts";
import { type ItemHook, itemScript } from "../response/items.ts";
import { type ItemSchema, schemaHook } from "../response/item-schema.ts";
import type { PageReader } from "../read/page-reader.ts";
import type { RuleFunction } from "../../spider/page/rule/rule-function.ts";
import { markedTask } from "../secrets/forged-token.ts";
import type { Tools } from "./tools.ts";
import { chromeNeed } from "../../spider/fetcher-choice.ts";

/** The user's own code that belongs to a task. Only a local run has any. */
export interface UserCode {
  functions: Record<string, RuleFunction>;
  /** The URL from which threads can load the functions; null where they exist only on this thread. */
  module: string | null;
  plugins: { hooks?: Record<string, ItemHook>; onItem?: ItemHook };
  /** Checks the items after all hooks. */
  schema?: ItemSchema;
}

export const NO_USER_CODE: UserCode = { functions: {}, module: null, plugins: {} };

export interface AssemblyOptions extends Pick<CrawlDependencies, "blobs" | "guard" | "proxyPools"> {
  userCode?: UserCode;
  /** Where crawls share the threads: whose share the work counts against, and a signal for the end of the crawl. */
  sharing?: { tenant: string; until: AbortSignal };
}

/** `task` is the one that `openSecretScope` returns. Nothing here needs closing but the tools. */
export async function assembleCrawl(
  task: Task,
  tools: Tools,
  { userCode = NO_USER_CODE, sharing, ...given }: AssemblyOptions,
): Promise<CrawlDependencies> {
  const { functions, module, plugins } = userCode;
  const { tenant, until } = sharing ?? {};
  const isInline = module === null && Object.keys(functions).length > 0;
  const inline = isInline && (await import("../../spider/page/reader.ts"));
  const renderer = chromeNeed(task) === "never" ? null : await tools.renderer();
  const code = await codeOf(task, userCode);
  // The threads free a task's rules when `until` aborts, which they would miss if it has done so already.
  until?.throwIfAborted();
  const threads = tools.threads();
  function open(version: Task): Pick<CrawlDependencies, "read" | "callHook"> {
    const readHere = inline && inline.createReader(version, functions);
    const readOnThread = threads.readerFor({ task: version, module, tenant }, until);
    const read: PageReader = readHere
      ? (page, signal) => (Object.hasOwn(functions, page.request.rule) ? readHere(page) : readOnThread(page, signal))
      : readOnThread;
    return { read, callHook: threads.hooksFor({ task: version, module: null, tenant }, until) };
  }
  const { read, callHook } = open(task);
  const withMarks = markedTask(task);
  const marked = withMarks ? open(withMarks) : { read, callHook };
  // The user's hook takes precedence over a script of the same name.
  const { hooks: named = {}, onItem } = plugins;
  const hooks = task.itemPipeline.map(
    (name, index) => (Object.hasOwn(named, name) && named[name]) || itemScript(callHook, index, until),
  );
  if (onItem) hooks.push(onItem);
  if (userCode.schema) hooks.push(schemaHook(userCode.schema));
  return {
    ...given,
    task,
    fetcher: tools.fetcher(),
    renderer,
    read,
    marked,
    warm: threads.warm,
    callHook,
    hooks,
    code,
  };
}

/** A digest of the user's functions that decide what pages yield. Undefined if there are none. */
async function codeOf(task: Task, { functions, module, plugins, schema }: UserCode): Promise<Code | undefined> {
  const named = Object.entries(plugins.hooks ?? {}).filter(([name]) => task.itemPipeline.includes(name));
  const hooks = [...named.map(([, hook]) => hook), ...(plugins.onItem ? [plugins.onItem] : [])];
  // What a schema demands cannot be read from it, so the digest says only that there is one.
  if (schema) hooks.push(schemaHook(schema));
  const all = [...Object.values(functions), ...hooks];
  if (!all.length) return undefined;
  const texts = [...all.map(String), module && (await readFile(new URL(module), "utf8"))];
  return { digest: hash("sha256", JSON.stringify(texts)), hooksItems: hooks.length > 0 };
}
