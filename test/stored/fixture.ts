// A fixture is a zip file of a backup, as docs/backup.md makes one, with `recorded.json` beside it.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { unzipSync } from "fflate";
import { installation } from "./installation.ts";

const FOLDER = fileURLToPath(new URL("fixtures", import.meta.url));
let databases = 0;

export const fixturePath = (version: number, kind: string) => join(FOLDER, String(version), `${kind}.zip`);
export const fixtureVersions = () =>
  readdirSync(FOLDER)
    .map(Number)
    .filter(Boolean)
    .sort((a, b) => a - b);
export const readFixture = (version: number, kind: string) => unzipSync(readFileSync(fixturePath(version, kind)));
export const recordedIn = (files) => JSON.parse(Buffer.from(files["recorded.json"]).toString());

/** A new installation with these files restored, on a new database of `server` if there is one. Nothing has opened it. */
export async function restored(files: Record<string, Uint8Array>, server = null) {
  const place = await installation(server && `${server.url}restored${++databases}`);
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(place.path(name)), { recursive: true });
    writeFileSync(place.path(name), bytes);
  }
  if (server) await place.runDocumented("CREATE DATABASE");
  return place;
}
