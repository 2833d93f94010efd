// The licences of the packages whose code is in a bundle, which have to travel with that code.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)/i;

/** Markdown, with a section for each package that one of these files belongs to. */
export function noticesFor(files) {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const sections = [...new Set([...folders].map(sectionOf))].sort();
  return ["# Licenses", "The command and the library hold code of these packages.", ...sections].join("\n\n") + "\n";
}

function sectionOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => LICENCE_FILE.test(file))
    .map((file) => read(file).replace(/^(?=.)/gm, "    "));
  if (!texts.length && !license) throw new Error(`${name} is bundled, but states no licence`);
  const credit = `The package has no licence file. Its author is ${author?.name ?? author ?? "not named"}.`;
  return [`## ${name} - ${version}${license ? ` (${license})` : ""}`, ...(texts.length ? texts : [credit])].join(
    "\n\n",
  );
}
