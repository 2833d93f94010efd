// Debian's MediaWiki and DokuWiki under PHP's own server, each with its settings and data in a folder of its own.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { daemon, makeFolder, requireProgram, startInFolder } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

export const WIKI_USER = { name: "admin", password: "a-long-test-password" };

const MEDIAWIKI = "/usr/share/mediawiki";
const DOKUWIKI = "/usr/share/dokuwiki";
/** Whatever a wiki's settings say, PHP can open no connection, look up no name and send no mail. */
const OFFLINE = [
  "allow_url_fopen=0",
  "disable_functions=fsockopen,pfsockopen,stream_socket_client,socket_connect,curl_exec,curl_multi_exec,gethostbyname,gethostbynamel,gethostbyaddr,dns_get_record,checkdnsrr,mail",
].flatMap((setting) => ["-d", setting]);

function php(args, env) {
  const options = { env: { PATH: process.env.PATH, ...env } };
  return promisify(execFile)(requireProgram("php"), [...OFFLINE, ...args], options);
}

async function serve({ folder, port, root, args = [], env, setUp }) {
  const [origin, log] = [`http://127.0.0.1:${port}`, join(folder, "server.log")];
  const server = daemon({
    program: requireProgram("php"),
    args: [...OFFLINE, "-d", `session.save_path=${folder}`, ...args, "-S", `127.0.0.1:${port}`, "-t", root],
    env,
    log,
    answers: async () => readFileSync(log, "utf8").includes("started"),
  });
  const stop = await startInFolder(server, folder, () => setUp().then(() => server.start()));
  /** The paths that were asked for, with their queries. */
  const requests = () => [...readFileSync(log, "utf8").matchAll(/\]: [A-Z]+ (\S+)/g)].map(([, path]) => path);
  return { origin, folder, requests, stop };
}

/**
 * A wiki that only its administrator may read. `articles` maps titles to wikitext. Each has two revisions by different
 * authors, so that the last can be rolled back. `database` is the path of its SQLite file.
 */
export async function startMediaWiki(articles) {
  const [folder, port] = [makeFolder("mediawiki"), await freePort()];
  const env = { MW_CONFIG_FILE: join(folder, "LocalSettings.php") };
  const maintain = (script, ...args) => php([`${MEDIAWIKI}/maintenance/${script}.php`, ...args], env);
  async function setUp() {
    const options = {
      dbtype: "sqlite",
      dbpath: folder,
      dbname: "wiki",
      confpath: folder,
      scriptpath: "",
      skins: "Vector",
    };
    const flags = Object.entries({ ...options, server: `http://127.0.0.1:${port}`, pass: WIKI_USER.password });
    await maintain("install", ...flags.map(([name, value]) => `--${name}=${value}`), "Wiki", WIKI_USER.name);
    const settings = `
      $wgGroupPermissions['*']['read'] = false;
      $wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
      $wgJobRunRate = 0;
      $wgUsePathInfo = true;
      $wgArticlePath = '/index.php/$1';
      $wgCacheDirectory = '${folder}/cache';`;
    writeFileSync(env.MW_CONFIG_FILE, settings, { flag: "a" });
    writeFileSync(join(folder, "dump.xml"), dumpOf(articles));
    await maintain("importDump", "--username-prefix=", join(folder, "dump.xml"));
    await maintain("rebuildrecentchanges");
    await maintain("runJobs");
  }
  return { ...(await serve({ folder, port, root: MEDIAWIKI, env, setUp })), database: join(folder, "wiki.sqlite") };
}

function dumpOf(articles) {
  const revision = (author, text, seconds) =>
    `<revision><timestamp>${new Date(Date.now() + seconds * 1000).toISOString().slice(0, 19)}Z</timestamp>
    <contributor><ip>${author}</ip></contributor><text><![CDATA[${text}]]></text></revision>`;
  const pages = Object.entries(articles).map(
    ([title, text]) =>
      `<page><title>${title}</title>${revision("127.0.0.2", "A draft.", 1)}${revision("127.0.0.3", text, 2)}</page>`,
  );
  return `<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">${pages.join("")}</mediawiki>`;
}

/** The same for DokuWiki, with page ids for titles. `data` is the path of its data folder. */
export async function startDokuWiki(articles) {
  const [folder, port] = [makeFolder("dokuwiki"), await freePort()];
  const [conf, data] = [join(folder, "conf"), join(folder, "data")];
  const args = ["-d", `auto_prepend_file=${join(conf, "prepend.php")}`];
  async function setUp() {
    const parts = "pages attic media media_attic media_meta meta cache index locks tmp log".split(" ");
    for (const path of [conf, ...parts.map((part) => join(data, part))]) mkdirSync(path, { recursive: true });
    const digest = createHash("md5").update(WIKI_USER.password).digest("hex");
    const files = {
      "prepend.php": `<?php define('DOKU_CONF', '${conf}/');`,
      "local.php": `<?php $conf['savedir'] = '${data}'; $conf['useacl'] = 1; $conf['superuser'] = '@admin';
        $conf['useheading'] = 1; $conf['subscribers'] = 1; $conf['updatecheck'] = 0; $conf['dnslookups'] = 0;`,
      "acl.auth.php": "*\t@ALL\t0\n*\t@user\t8\n",
      "users.auth.php": `${WIKI_USER.name}:${digest}:Admin:admin@wiki.test:admin,user\n`,
      "articles.json": JSON.stringify(articles),
      // A page's revisions are told apart by their second.
      "fill.php": `<?php define('NOSESSION', 1); require '${DOKUWIKI}/inc/init.php';
        $articles = json_decode(file_get_contents('${conf}/articles.json'), true);
        foreach ($articles as $id => $text) saveWikiText($id, 'A draft.', 'first');
        sleep(1);
        foreach ($articles as $id => $text) { saveWikiText($id, $text, 'second'); idx_addPage($id); }`,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(conf, name), text);
    await php([...args, join(conf, "fill.php")]);
  }
  return { ...(await serve({ folder, port, root: DOKUWIKI, args, setUp })), data };
}
