// `npm run test:sinks`: the sinks whose servers only conda-forge has.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/sinks/conda/*.test.ts"], testTimeout: 60_000, hookTimeout: 200_000, maxWorkers: 1 },
});
