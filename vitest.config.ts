import { statfsSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** These judge rates and pauses by a site's log, so they run when the tests that fill the cores are over. */
const PACED = [
  "test/system/*.test.ts",
  "test/chaos/run.test.ts",
  "test/crawl/{crash,pushback,rates,shared-host}.test.ts",
];
/** These go first, so that no core idles at the end while one of them runs. */
const LONG = ["test/console/*.test.ts", "test/{store/mysql,store/mariadb,crawl/odd-sites}.test.ts"];
/** `npm run test:sinks` and `npm run test:package` run these. */
const OTHER_COMMANDS = ["test/sinks/conda/**", "test/package/installed/**"];

/** The tests kill servers but never the machine, so the servers need not wait for a disk. */
function roomInMemory(): string {
  const { bavail, bsize } = process.platform === "linux" ? statfsSync("/dev/shm") : { bavail: 0, bsize: 0 };
  return bavail * bsize > 3e9 ? "/dev/shm" : "";
}

const common = { testTimeout: 120_000, hookTimeout: 120_000, env: { TEST_SERVERS_DIR: roomInMemory() } };
const first = { ...common, maxWorkers: 3, sequence: { groupOrder: 1 } };

export default defineConfig({
  test: {
    projects: [
      { test: { ...first, name: "long", include: LONG } },
      {
        test: {
          ...first,
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: [...LONG, ...PACED, ...OTHER_COMMANDS],
        },
      },
      { test: { ...common, name: "paced", include: PACED, maxWorkers: 2, sequence: { groupOrder: 2 } } },
    ],
  },
});
