import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const MAIN = join(ROOT, "dist/cmd/main.js");
export const CACHE = join(ROOT, "node_modules/.cache");

/** Imports a compiled module, such as "engine/store". */
export const built = (path) => import(pathToFileURL(`${ROOT}dist/${path}.js`));
