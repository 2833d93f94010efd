// `npm run test:wikis`: logged-in crawls of Debian's MediaWiki and DokuWiki, which take minutes.
import { defineConfig } from "vitest/config";
import { LOOPBACK_DIRECT } from "../support/proxy-variables.ts";

export default defineConfig({
  test: { include: ["test/wikis/*.test.ts"], env: LOOPBACK_DIRECT, testTimeout: 900_000, maxWorkers: 1 },
});
