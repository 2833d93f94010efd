// `npm run fixtures` borrows the tests' servers and their cleaning up.
import { defineConfig } from "vitest/config";
import { LOOPBACK_DIRECT } from "../../support/proxy-variables.ts";

export default defineConfig({
  test: { include: ["test/stored/write/fixtures.ts"], env: LOOPBACK_DIRECT, testTimeout: 240_000 },
});
