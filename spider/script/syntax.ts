// V8 only parses a script here, which needs no sandbox to be loaded. Nothing is run.
import { Script } from "node:vm";
import { InputError } from "../input-error.ts";
import { MAX_SOURCE_BYTES } from "./limits.ts";

const COMMENTS = /^(?:\s|\/\/.*|\/\*[^]*?\*\/)*/;
const FUNCTION_START = /^(async\b\s*)?(function\b|(\([^()]*\)|[\w$]+)\s*=>)/;

/** Throws an InputError, which names the line, unless the source can be run as a script. */
export function checkScript(source: string): void {
  if (Buffer.byteLength(source) > MAX_SOURCE_BYTES)
    throw new InputError(`a script may have at most ${MAX_SOURCE_BYTES / 1024} KB`);
  if (source.includes("\0")) throw new InputError("a script may not hold a NUL character; write \\0");
  if (source.includes("${secret:"))
    throw new InputError("a script is given no secrets; write ${secret:NAME} in the task's headers, URLs or bodies");
  const error = syntaxError(asFunction(source));
  if (!error) return;
  const line = /^script:(\d+)/.exec(error.stack ?? "")?.[1];
  const where = line ? `line ${Math.min(Number(line), source.trimEnd().split("\n").length)}: ` : "";
  throw new InputError(`${where}${error.name}: ${error.message.slice(0, 200)}`);
}

/** A script is the body of a function, or one whole function. This gives either as an expression with the same lines. */
export function asFunction(source: string): string {
  const whole = `(${source.trimEnd().replace(/;$/, "")}\n)`;
  const isWhole = FUNCTION_START.test(source.replace(COMMENTS, "")) && !syntaxError(whole);
  return isWhole ? whole : `(function () {${source}\n})`;
}

function syntaxError(code: string): Error | null {
  try {
    new Script(code, { filename: "script" });
    return null;
  } catch (error) {
    return error as Error;
  }
}
