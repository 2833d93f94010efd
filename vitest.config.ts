import { defineConfig } from "vitest/config";

/** These judge rates and pauses by a site's log, so they run when the tests that fill the cores are over. */
const PACED = [
  "test/system/*.test.ts",
  "test/chaos/run.test.ts",
  "test/crawl/{crash,pushback,rates,shared-host}.test.ts",
];
/** `npm run test:sinks` and `npm run test:package` run these. */
const OTHER_COMMANDS = ["test/sinks/conda/**", "test/package/installed/**"];
const common = { testTimeout: 60_000, hookTimeout: 120_000, maxWorkers: 2 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...common,
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: [...PACED, ...OTHER_COMMANDS],
          sequence: { groupOrder: 1 },
        },
      },
      { test: { ...common, name: "paced", include: PACED, sequence: { groupOrder: 2 } } },
    ],
  },
});
