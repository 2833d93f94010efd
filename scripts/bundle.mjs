// Builds what the package ships: the command, the library and the threads as bundles with source maps, the HTML
// parser, the licence notices, and the library's types (from tsc's output). Bundling shortens start-up, because Node spends longer on
// finding and reading hundreds of small files than on running them.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { gatherDeclarations } from "./declarations.mjs";
import { compileHtmlParser } from "./html-parser.mjs";
import { noticesFor } from "./notices.mjs";

const CHUNKS = "cmd/chunks";
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
/** Installed only because the library's types name them. */
const BUNDLED_TOO = ["cheerio", "zod"];
/** What is installed with the package stays outside. Whatever else the code imports is a dev dependency, and goes in. */
const EXTERNAL = Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED_TOO.includes(name));

/** One chunk for each step of a start, with all that the step imports and the steps before it do not. */
function stepsOf(roots) {
  const steps = new Map();
  return (id, graph) => {
    const visit = (module, step) => {
      if (steps.has(module)) return;
      steps.set(module, step);
      for (const imported of graph.getModuleInfo(module)?.importedIds ?? []) visit(imported, step);
    };
    for (const [step, root] of Object.entries(roots)) visit(resolve(root), step);
    return Object.values(roots).some((root) => id === resolve(root)) ? null : steps.get(id);
  };
}

function bundle(entries, roots, checks = {}) {
  return build({
    input: Object.fromEntries(entries.map((entry) => [entry, `${entry}.ts`])),
    platform: "node",
    checks,
    external: (id) => EXTERNAL.some((name) => id === name || id.startsWith(`${name}/`)),
    // cheerio imports all of undici for `fromURL`, which we do not call.
    treeshake: { moduleSideEffects: [{ test: /^undici$/, external: true, sideEffects: false }] },
    // Its default build hides its imports from a bundler.
    resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
    output: {
      dir: "dist",
      format: "esm",
      // Node reads the maps only under --enable-source-maps. Files and lines are all that a stack trace needs.
      sourcemap: true,
      sourcemapExcludeSources: true,
      chunkFileNames: `${CHUNKS}/[name]-[hash].js`,
      codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: stepsOf(roots), debugName: "steps" }] },
      // Names and lines stay, for stack traces. One character outside ASCII would double a chunk's size in memory.
      comments: { legal: true, annotation: false, jsdoc: false },
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
    },
    preserveEntrySignatures: "allow-extension",
  });
}

rmSync(`dist/${CHUNKS}`, { recursive: true, force: true });
const steps = { usage: "cmd/main.ts", threads: "engine/read/threads.ts", crawl: "cmd/commands/local/run.ts" };
const bundles = [
  await bundle(["cmd/main", "library/index"], steps),
  // Learning shares the reader's chunks, and always needs some of those that the reader loads only on demand.
  await bundle(
    ["engine/read/thread", "engine/learning/thread"],
    { reader: "engine/read/thread.ts" },
    { ineffectiveDynamicImport: false },
  ),
  await bundle(["spider/offload/thread"], { parser: "spider/offload/thread.ts" }),
];
await compileHtmlParser("dist/html-parser.wasm");
const files = bundles.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []));
writeFileSync("dist/licenses.md", noticesFor(files));
// Data for spider/page/documents/pdf/character-maps.ts, with its licence. It is all that pdfjs-dist is installed for.
cpSync("node_modules/pdfjs-dist/cmaps", "dist/cmaps", { recursive: true });
gatherDeclarations("library/index.d.ts", "dist", "dist/types");
