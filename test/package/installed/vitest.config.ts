// `npm run test:package`: installs the package as users do, which takes minutes and the npm registry.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/package/installed/*.test.ts"], testTimeout: 300_000, hookTimeout: 900_000, maxWorkers: 1 },
});
