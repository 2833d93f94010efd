import { createRequire } from "node:module";
import { StoreError } from "../../engine/store.ts";

/**
 * Loads an optional peer: `importPeer("pg", "a PostgreSQL sink", () => import("pg"))`. The caller writes the import, so
 * that it is typed. Where the package is absent, the error says what to install.
 */
export async function importPeer<Module>(name: string, neededBy: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    const own = createRequire(import.meta.url)("spinneret/package.json") as {
      peerDependencies: Record<string, string>;
    };
    const command = `npm install ${name}@${own.peerDependencies[name]?.replace("^", "")}`;
    const message = `${neededBy} needs a package that is not installed; run \`${command}\``;
    throw new StoreError(message, { transient: false, cause });
  }
}

export interface Driver<Opener> {
  /** The optional package that it needs. */
  peer?: string;
  load(): Promise<Opener>;
}

export async function loadFrom<Opener>(
  drivers: Record<string, Driver<Opener>>,
  type: string,
  kind: "sink" | "intake",
): Promise<Opener> {
  if (!Object.hasOwn(drivers, type)) throw new Error(`there is no ${kind} of the type ${type}`);
  const driver = drivers[type]!;
  const { peer } = driver;
  if (peer) await importPeer(peer, `the ${type} ${kind}`, () => import(peer));
  return driver.load();
}
