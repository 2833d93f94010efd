import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** A program's path, or null. It looks in /usr/sbin too, which holds servers and is not on an ordinary user's PATH. */
export function findProgram(name) {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path)) ?? null;
}
