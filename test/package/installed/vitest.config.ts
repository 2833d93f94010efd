// `npm run test:package`: installs the package as users do, which takes minutes and the npm registry.
import { defineConfig } from "vitest/config";
import { LOOPBACK_DIRECT } from "../../support/proxy-variables.ts";

export default defineConfig({
  test: {
    include: ["test/package/installed/*.test.ts"],
    env: LOOPBACK_DIRECT,
    testTimeout: 300_000,
    hookTimeout: 900_000,
    maxWorkers: 1,
  },
});
