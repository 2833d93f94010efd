import { createInterface } from "node:readline/promises";
import { InputError } from "../../spider/input-error.ts";

/** Asks at a terminal, and throws unless the answer is yes. Returns false where there is nobody to ask. */
export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError("nothing was changed");
  return true;
}
