// Builds the console into dist/console, after tsc has built the contract that its routes come from.
import react from "@vitejs/plugin-react";
import { loadContract } from "../dist/proto/contract.js";

const bodyOf = ({ body }) => (Array.isArray(body) ? "*" : (body?.name ?? null));
const routes = loadContract().rpcs.map((rpc) => [rpc.name, { verb: rpc.verb, path: rpc.path, body: bodyOf(rpc) }]);

export default {
  // Relative, so that a proxy may serve the gateway under a prefix.
  base: "./",
  plugins: [react()],
  define: { ROUTES: Object.fromEntries(routes) },
  logLevel: "warn",
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    license: { fileName: "licenses.md" },
  },
};
