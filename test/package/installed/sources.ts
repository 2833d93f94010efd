// What users install from, made of the working tree as it is now. The checkout's own build is left alone.
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../support/cli.ts";
import type { Shell } from "./shell.ts";

/** A repository with one commit, and its URL. */
export async function commitTree({ run }: Shell, folder: string) {
  const { stdout } = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of stdout.split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  const author = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"];
  await run(folder, "git", "init", "--quiet");
  await run(folder, "git", "add", "--all");
  await run(folder, "git", ...author, "commit", "--quiet", "--message", "The working tree");
  return `git+${pathToFileURL(folder).href}`;
}

/** `npm pack` in a fresh clone, which has to install and build first. */
export async function pack({ run }: Shell, clone: string, destination: string) {
  mkdirSync(destination);
  const { stdout } = await run(clone, "npm", "pack", "--json", "--pack-destination", destination);
  return join(destination, JSON.parse(stdout)[0].filename);
}
