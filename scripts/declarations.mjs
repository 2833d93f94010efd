// Gathers the declarations that the library's entry reaches. The rest describe code that nobody can import.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.[^"]*)\.ts"/g;

export function gatherDeclarations(entry, from, to) {
  rmSync(to, { recursive: true, force: true });
  const files = new Set([entry]);
  for (const file of files) {
    cpSync(join(from, file), join(to, file));
    for (const [, path] of readFileSync(join(from, file), "utf8").matchAll(RELATIVE_IMPORT))
      files.add(join(dirname(file), `${path}.d.ts`));
  }
}
