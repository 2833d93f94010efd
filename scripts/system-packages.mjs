// Installs the Debian packages that the tests need and this machine lacks.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Each with a file or a program that shows it is present. */
const PACKAGES = [
  { name: "postgresql-doc-15", file: "/usr/share/doc/postgresql-doc-15/html/index.html" },
  { name: "openssl", program: "openssl" },
];

const onPath = (program) => (process.env.PATH ?? "").split(delimiter).some((dir) => existsSync(join(dir, program)));
const missing = () =>
  PACKAGES.filter(({ file, program }) => !(file ? existsSync(file) : onPath(program))).map(({ name }) => name);

function aptGet(...args) {
  const sudo = process.getuid() === 0 ? [] : ["sudo", ...(process.stdin.isTTY ? [] : ["--non-interactive"])];
  const [program, ...rest] = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", ...args];
  spawnSync(program, rest, { stdio: ["ignore", 2, 2] });
}

const wanted = missing();
if (wanted.length && onPath("apt-get")) {
  console.error(`Installing with apt-get, for the tests: ${wanted.join(", ")}`);
  aptGet("update");
  // Slim container images tell dpkg to leave out documentation, which is all that the manual's package holds.
  const keepManual = "Dpkg::Options::=--path-include=/usr/share/doc/postgresql-doc-15/*";
  aptGet("install", "--yes", "--reinstall", "--no-install-recommends", "--option", keepManual, ...wanted);
}
if (missing().length) {
  console.error(
    `Please install ${missing().join(", ")} (as Debian 12 names them). The tests that need them will fail.`,
  );
}
