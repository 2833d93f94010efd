// A program written against a release keeps working: no line of surface.txt may go. RECORD_SURFACE=1 adds the new ones.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { publicSurface } from "./surface.ts";

const RECORD = new URL("surface.txt", import.meta.url);

test("all that was public is still there", async () => {
  const recorded = readFileSync(RECORD, "utf8").split(/\r?\n/).filter(Boolean);
  const present = new Set(await publicSurface());
  if (process.env.RECORD_SURFACE)
    writeFileSync(RECORD, `${[...new Set([...recorded, ...present])].sort().join("\n")}\n`);
  const advice = "Programs rely on these, so put them back. Only a line that no release has had may leave surface.txt";
  expect(recorded).toContain("export run");
  expect(
    recorded.filter((line) => !present.has(line)),
    advice,
  ).toEqual([]);
});
