// What can be checked of the Dockerfile with no engine.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, startProcess } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { startNode } from "./container.ts";

const read = (name: string) => readFileSync(join(ROOT, name), "utf8");

async function keepDrivers(choice: string) {
  const path = scratch({ "package.json": read("package.json") });
  const script = join(ROOT, "scripts/keep-drivers.mjs");
  const { code, stderr } = await startProcess(process.execPath, [script, choice], { cwd: path() }).ended;
  const [before, after] = [read("package.json"), readFileSync(path("package.json"), "utf8")].map((text) =>
    JSON.parse(text),
  );
  return { code, stderr, added: Object.keys(after.dependencies).filter((name) => !before.dependencies[name]) };
}

test("the build is given every folder that it compiles", () => {
  const { include } = JSON.parse(read("tsconfig.json"));
  expect(read(".dockerignore").split("\n")).toEqual(expect.arrayContaining(include.map((name) => `!${name}`)));
});

test("the image's default command serves the console", async () => {
  const args = JSON.parse(/^CMD (.*)/m.exec(read("Dockerfile"))![1]);
  const node = await startNode({ args: [...args, "--data", scratch()()], env: {} });
  expect(await node.statusOf("/")).toBe(200);
});

test("DRIVERS chooses among the optional packages", async () => {
  const peers = Object.keys(JSON.parse(read("package.json")).peerDependencies);
  expect(await Promise.all(["all", "none", "pg, ioredis", "postgres"].map(keepDrivers))).toMatchObject([
    { code: 0, added: peers },
    { code: 0, added: [] },
    { code: 0, added: ["pg", "ioredis"] },
    { code: 2, added: [], stderr: expect.stringContaining('"postgres" is not a driver') },
  ]);
});
