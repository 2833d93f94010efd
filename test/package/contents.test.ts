// What `npm pack` takes from the present build. test/package/installed/ installs and runs it.
import { execFileSync, execSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { parseAst } from "rolldown/parseAst";
import { Visitor } from "rolldown/utils";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const manifest = JSON.parse(read("package.json"));
const LEFTOVER = "dist/cmd/removed-long-ago.js";
const CALLS_THAT_LOAD = /^(_*require(\$\d+)?|load(\$\d+)?|createRequire(\$\d+)?\(import\.meta\.url\))(\.resolve)?$/;

let files: string[];
let imports: { file: string; specifier: string }[];

beforeAll(() => {
  writeFileSync(join(ROOT, LEFTOVER), "");
  try {
    const [pack] = JSON.parse(execSync("npm pack --dry-run --json --ignore-scripts", { cwd: ROOT, encoding: "utf8" }));
    files = pack.files.map(({ path }) => path);
  } finally {
    rmSync(join(ROOT, LEFTOVER));
  }
  const code = files.filter((file) => /\.(js|d\.ts)$/.test(file) && !file.startsWith("dist/console/"));
  imports = code.flatMap((file) => specifiersIn(file).map((specifier) => ({ file, specifier })));
});

function specifiersIn(file: string) {
  const text = read(file);
  const found = [...text.matchAll(/^\/\/\/ <reference types="(.*?)"/gm)].map(([, name]) => `@types/${name}`);
  const add = (node) => {
    const value = node?.quasis?.length === 1 ? node.quasis[0].value.cooked : node?.value;
    if (typeof value === "string") found.push(value);
  };
  const from = ({ source }) => add(source);
  new Visitor({
    ImportDeclaration: from,
    ImportExpression: from,
    ExportAllDeclaration: from,
    ExportNamedDeclaration: from,
    TSImportType: from,
    CallExpression({ callee, arguments: [first] }) {
      if (callee.end - callee.start < 60 && CALLS_THAT_LOAD.test(text.slice(callee.start, callee.end))) add(first);
    },
  }).visit(parseAst(text, { lang: file.endsWith(".ts") ? "dts" : "js" }));
  return found;
}

/** The source map that a bundle names. */
const mapOf = (file: string) =>
  [...read(file).matchAll(/^\/\/# sourceMappingURL=(.*)$/gm)].map(([, name]) => posix.join(file, "..", name));

const packagesImported = () =>
  imports
    .filter(({ specifier }) => !/^[.#]/.test(specifier) && !isBuiltin(specifier))
    .map(({ file, specifier }) => ({ file, name: /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] }));

test("it holds the entries, the console, the contract and the notices, and nothing else", () => {
  const { bin, exports, imports: own } = manifest;
  const named = [bin.spinneret, ...Object.values(exports["."]), ...Object.values(own)].map((path) =>
    posix.normalize(path.replace("*", "UniGB-UCS2-H.bcmap")),
  );
  const maps = files.filter((file) => /^dist\/(?!console).*\.js$/.test(file)).flatMap(mapOf);
  const single = [...named, ...maps, "README.md", "package.json", "task.schema.json", "dist/licenses.md"];
  const inFolders = [
    "dist/console/index.html",
    "dist/console/licenses.md",
    "dist/cmaps/LICENSE",
    "dist/html-parser.wasm",
    "proto/crawler.proto",
  ];
  expect(files).toEqual(expect.arrayContaining([...single, ...inFolders]));
  const FOLDERS =
    /^(dist\/cmd\/chunks\/.*\.js|dist\/types\/.*\.d\.ts|dist\/(cmaps|console)\/.*|proto\/.*\.proto|README.*\.md)$/;
  expect(files.filter((file) => !single.includes(file) && !FOLDERS.test(file))).toEqual([]);
});

test("every relative import is packed, and every chunk and declaration is imported", () => {
  const targets = imports
    .filter(({ specifier }) => specifier.startsWith("."))
    .map(({ file, specifier }) => posix.join(file, "..", specifier.replace(/\.ts$/, ".d.ts")));
  expect(targets.filter((target) => !files.includes(target))).toEqual([]);
  const unreached = files.filter(
    (file) => /^dist\/(cmd\/chunks|types)\/.*\.[jt]s$/.test(file) && !targets.includes(file),
  );
  expect(unreached).toEqual([posix.normalize(manifest.exports["."].types)]);
});

test("code imports only dependencies and optional peers, and types only dependencies", () => {
  const isOptional = (name) => name in manifest.peerDependencies && manifest.peerDependenciesMeta[name]?.optional;
  const undeclared = packagesImported().filter(
    ({ file, name }) =>
      name !== manifest.name && !(name in manifest.dependencies) && !(file.endsWith(".js") && isOptional(name)),
  );
  expect(undeclared, "what is loaded past the bundler must be a dependency").toEqual([]);
});

test("every dependency and peer is imported", () => {
  const used = new Set(packagesImported().map(({ name }) => name));
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  // It is listed to hold fastify's dependency at a release that runs on Node 20.
  expect(declared.filter((name) => !used.has(name))).toEqual(["light-my-request"]);
});

test.for(["fastify", "jose", "socks", "undici", "mysql2", "etcd3", "nodemailer", "@grpc/grpc-js", "tough-cookie"])(
  "%s is loaded from the installation, where `npm audit fix` may raise it",
  (name) => {
    expect(manifest.dependencies[name]).toMatch(/^\^/);
    expect(read("dist/licenses.md")).not.toContain(`\n## ${name} - `);
  },
);

test("nothing loads undici's index, which is slow and replaces the dispatcher of a program's own fetch", () => {
  expect(imports.filter(({ file, specifier }) => file.endsWith(".js") && specifier === "undici")).toEqual([]);
});

test("with --enable-source-maps, a stack trace names source files and lines", () => {
  const program = 'import("spinneret").then(({ run }) => run({})).catch(({ stack }) => console.log(stack))';
  const stack = execFileSync(process.execPath, ["--enable-source-maps", "-e", program], {
    cwd: ROOT,
    encoding: "utf8",
  });
  const [, file, line] = /\((.*\.ts):(\d+):\d+\)/.exec(stack)!;
  expect(readFileSync(file, "utf8").split("\n")[Number(line) - 1]).toMatch(/new \w+Error\(/);
});

test("every package that the sources import and nobody installs has its notice", () => {
  const sources = JSON.parse(read("tsconfig.json")).include.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  const bundled = sources
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [...read(file).matchAll(/^import (?!type )[^;]*"((?:@[\w-]+\/)?[\w.-]+)[^:;]*";$/gm)])
    .map(([, name]) => name)
    .filter((name) => !name.startsWith(".") && !(name in { ...manifest.dependencies, ...manifest.peerDependencies }));
  expect(bundled).toEqual(expect.arrayContaining(["parse5", "commander"]));
  const notices = read("dist/licenses.md");
  expect(bundled.filter((name) => !notices.includes(`\n## ${name} - `))).toEqual([]);
  expect(notices).toContain("Permission is hereby granted");
});
