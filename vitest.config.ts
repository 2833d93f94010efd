import { statfsSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { NO_PROXIES } from "./test/support/proxy-variables.ts";

/** These judge rates and pauses by a site's log, so they run when the tests that fill the cores are over. */
const PACED = [
  "test/system/*.test.ts",
  "test/chaos/run.test.ts",
  "test/crawl/{crash,pushback,rates,shared-host}.test.ts",
  "test/{api/preview-budget,render/limits}.test.ts",
];
/**
 * Each of these gets a process of its own, and they go first: the longest, the console's, which keep a browser, and two
 * that mock a module. The rest share processes, since loading the source takes longer than most of them do. So a helper
 * of theirs sets no hook as it is imported, and keeps nothing that a file has closed.
 */
const APART = [
  "test/{store/mysql,store/mariadb,crawl/odd-sites}.test.ts",
  "test/console/{admin,editor,items,journey,leaving,markup,overview,provider,run,truth}.test.ts",
  "test/{blobs/folder,intake/feed}.test.ts",
];
/** `npm run test:sinks`, `npm run test:wikis` and `npm run test:package` run these. */
const OTHER_COMMANDS = ["test/sinks/conda/**", "test/wikis/**", "test/package/installed/**"];

/** The tests kill servers but never the machine, so the servers need not wait for a disk. */
function roomInMemory(): string {
  const { bavail, bsize } = process.platform === "linux" ? statfsSync("/dev/shm") : { bavail: 0, bsize: 0 };
  return bavail * bsize > 3e9 ? "/dev/shm" : "";
}

/** The tests bring their own authorities, and reading the machine's can quadruple the start of each Node process. */
const env = { TEST_SERVERS_DIR: roomInMemory(), NODE_EXTRA_CA_CERTS: "", ...NO_PROXIES };
const common = { testTimeout: 120_000, hookTimeout: 120_000, env };
const first = { ...common, maxWorkers: 3, sequence: { groupOrder: 1 } };

export default defineConfig({
  test: {
    projects: [
      { test: { ...first, name: "apart", include: APART } },
      {
        test: {
          ...first,
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: [...APART, ...PACED, ...OTHER_COMMANDS],
          isolate: false,
          setupFiles: ["test/support/leave-nothing.ts"],
        },
      },
      { test: { ...common, name: "paced", include: PACED, maxWorkers: 2, sequence: { groupOrder: 2 } } },
    ],
  },
});
