import { expect, test } from "vitest";
import { MAIN, startProcess } from "../support/cli.ts";
import { sharedPath } from "../support/shared.ts";

const checker = sharedPath("oddsites/check.mjs");

test.skipIf(!checker)("every odd site gives its one right result", { timeout: 400_000 }, async () => {
  const args = [checker!, "--jobs", "2", "--", process.execPath, MAIN];
  const { code, stdout, stderr } = await startProcess(process.execPath, args).ended;
  expect(stdout + stderr).toMatch(/^[1-9]\d* passed, 0 failed\n$/);
  expect(code).toBe(0);
});
