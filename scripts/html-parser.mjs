// Compiles the HTML parser from AssemblyScript to WebAssembly.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const FOLDER = "spider/page/parse/html";
const OTHER_INPUTS = ["spider/page/parse/flat/layout.ts", "scripts/html-parser.mjs", "package-lock.json"];
const FLAGS = "-O3 --runtime stub --use abort= --noAssert --initialMemory 16".split(" ");
/** Node 20 inlines no WebAssembly function by itself, and AssemblyScript's own `@inline` is not TypeScript. */
const MAX_INLINED_SIZE = 90;

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** It takes some seconds, so it does nothing if the file is newer than all that it is made from. */
export async function compileHtmlParser(outFile) {
  const inputs = [...readdirSync(FOLDER).map((name) => join(FOLDER, name)), ...OTHER_INPUTS];
  if (inputs.every((input) => changedAt(input) < changedAt(outFile))) return;
  const { default: asc } = await import("assemblyscript/asc");
  const { default: binaryen } = await import("assemblyscript/binaryen");
  const inlining = {
    afterCompile(module) {
      binaryen.setOptimizeLevel(3);
      binaryen.setShrinkLevel(0);
      binaryen.setAlwaysInlineMaxSize(MAX_INLINED_SIZE);
      // Else a rare path would be merged into its caller, and make that too large to inline.
      binaryen.setOneCallerInlineMaxSize(0);
      module.optimize();
    },
  };
  const options = { stderr: process.stderr, transforms: [inlining] };
  const { error } = await asc.main([join(FOLDER, "index.ts"), "--outFile", outFile, ...FLAGS], options);
  if (error) throw error;
}
