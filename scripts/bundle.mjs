// Rewrites the two entry points that tsc has built as bundles. Node spends more of a start on finding and reading
// hundreds of small files than on running them. The library stays as tsc built it.
import { rmSync } from "node:fs";
import { build } from "rolldown";

const CHUNKS = "cmd/chunks";
/** These load files that lie beside them, or are optional. Only servers, browsers and scripts need any but the first. */
const EXTERNAL =
  /^(@photostructure\/sqlite|@grpc\/|@aws-sdk\/|etcd3|cockatiel|fastify|mysql2|grpc-health-check|protobufjs|chrome-remote-interface|quickjs-emscripten-core|@jitl\/)/;

rmSync(`dist/${CHUNKS}`, { recursive: true, force: true });
await build({
  input: { "cmd/main": "dist/cmd/main.js", "engine/read/thread": "dist/engine/read/thread.js" },
  platform: "node",
  external: EXTERNAL,
  // Its default build hides its imports from a bundler.
  resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
  output: {
    dir: "dist",
    format: "esm",
    chunkFileNames: `${CHUNKS}/[name]-[hash].js`,
    // Names and lines stay, for stack traces. One character outside ASCII would double a chunk's size in memory.
    comments: { legal: true, annotation: false, jsdoc: false },
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
  },
});
