// A user's terminal with one version of Node and its own npm, where nothing of the checkout can be reached.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { createEnvironment } from "../../../scripts/conda-packages.mjs";
import { ROOT } from "../../support/cli.ts";

/** What `npm run` and vitest have added, but for how the registry is reached. */
const INHERITED = /^(npm_(?!config_(registry|cache|userconfig|\w*proxy)$)|NODE(_ENV|_OPTIONS|_PATH)?$|INIT_CWD$)/;

export type Shell = ReturnType<typeof shellWith>;

export function shellWith(major: number) {
  const prefix = join(ROOT, `node_modules/.cache/conda-node-${major}`);
  const present = () => existsSync(join(prefix, "bin/npm"));
  const command = present() || createEnvironment(prefix, [`nodejs=${major}`]);
  if (!present()) throw new Error(`Node ${major} is not installed. Install micromamba and run:\n  ${command}`);

  const folders = process.env.PATH!.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const env = {
    ...Object.fromEntries(
      Object.entries(process.env).map(([key, value]) => [key, INHERITED.test(key) ? undefined : value]),
    ),
    PATH: [join(prefix, "bin"), ...folders].join(delimiter),
  } as Record<string, string>;
  return {
    env,
    /** Rejects, with the output, unless the program succeeds. */
    run: (cwd: string, program: string, ...args: string[]) =>
      promisify(execFile)(program, args, { cwd, env }).catch((error) => {
        throw Object.assign(error, { message: `${error.message}\n${error.stdout}` });
      }),
  };
}
