// Rewrites the two entry points that tsc has built as bundles. Node spends more of a start on finding and reading
// hundreds of small files than on running them. The library stays as tsc built it.
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";

const CHUNKS = "cmd/chunks";
/** These load files that lie beside them, or are optional. Only servers, browsers and scripts need any but the first. */
const EXTERNAL =
  /^(@photostructure\/sqlite|@grpc\/|@aws-sdk\/|etcd3|cockatiel|fastify|mysql2|grpc-health-check|protobufjs|chrome-remote-interface|quickjs-emscripten-core|@jitl\/|(pg|mongodb|ioredis|amqplib|kafkajs|nodemailer|fflate|hyparquet-writer|linkedom|@mozilla\/readability)($|\/))/;

/** One chunk for each step of a start, with all that the step imports and the steps before it do not. */
function stepsOf(roots) {
  const steps = new Map();
  return (id, graph) => {
    const visit = (module, step) => {
      if (steps.has(module)) return;
      steps.set(module, step);
      for (const imported of graph.getModuleInfo(module)?.importedIds ?? []) visit(imported, step);
    };
    for (const [step, root] of Object.entries(roots)) visit(resolve("dist", root), step);
    return Object.values(roots).some((root) => id === resolve("dist", root)) ? null : steps.get(id);
  };
}

function bundle(entry, roots) {
  return build({
    input: { [entry]: `dist/${entry}.js` },
    platform: "node",
    external: EXTERNAL,
    // Its default build hides its imports from a bundler.
    resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
    output: {
      dir: "dist",
      format: "esm",
      chunkFileNames: `${CHUNKS}/[name]-[hash].js`,
      codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: stepsOf(roots), debugName: "steps" }] },
      // Names and lines stay, for stack traces. One character outside ASCII would double a chunk's size in memory.
      comments: { legal: true, annotation: false, jsdoc: false },
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
    },
    preserveEntrySignatures: false,
  });
}

rmSync(`dist/${CHUNKS}`, { recursive: true, force: true });
await bundle("cmd/main", { usage: "cmd/main.js", threads: "engine/read/threads.js", crawl: "cmd/commands/run.js" });
await bundle("engine/read/thread", { reader: "engine/read/thread.js" });
