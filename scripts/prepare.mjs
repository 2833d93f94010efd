// npm's `prepare`: builds what `npm pack`, `npm link` and an install from git or from a folder are about to take.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const { npm_command: command, npm_config_local_prefix: project = "" } = process.env;
const isSet = (flag) => process.env[`npm_config_${flag}`] === "true";

// npm also calls this when it has only filled this folder's own node_modules, perhaps without the tools of the build.
const fillsModules = ["ci", "install"].includes(command) && resolve(project) === process.cwd() && !isSet("global");
// npm 10 calls it even for `npm pack --ignore-scripts`.
const packsAsItIs = command === "pack" && isSet("ignore_scripts");

// npm prepares a git clone with a second `npm install`, which inherits `-g`. That one replaces the package being
// installed with a link to the clone, the clone is deleted, and npm reports success. Failing here undoes it all.
const gitUrl = process.env._PACOTE_NO_PREPARE_?.split("\n").at(-1);
if (gitUrl && isSet("global") && !isSet("install_links")) {
  console.error(
    `npm cannot install a package that needs building globally straight from git. Pack it on the way:\n` +
      `  npm install -g "./$(npm pack --silent '${gitUrl}')"`,
  );
  process.exit(1);
}

if (!fillsModules && !packsAsItIs) {
  // The caller's flags arrive as variables and are not meant for the build. Stdout is for the answer of `npm pack`.
  const env = { ...process.env, npm_config_global: "false", npm_config_dry_run: "false", npm_config_json: "false" };
  const { status } = spawnSync("npm run --silent build", { env, stdio: ["ignore", 2, 2], shell: true });
  process.exit(status ?? 1);
}
