// `npm run test:wikis`: logged-in crawls of Debian's MediaWiki and DokuWiki, which take minutes.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/wikis/*.test.ts"], testTimeout: 900_000, maxWorkers: 1 },
});
