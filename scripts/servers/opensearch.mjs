import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { request } from "undici";
import { requireSinkServers } from "../conda-packages.mjs";
import { daemon, makeFolder, ordinaryUser, startInFolder } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

const JVM = ["-Xms512m", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-javaagent:agent/opensearch-agent.jar"];
const LOGGING = [
  "appender.console.type = Console",
  "appender.console.name = console",
  "rootLogger.level = info",
  "rootLogger.appenderRef.console.ref = console",
];

async function isReady(url) {
  const reply = await request(`${url}/_cluster/health`, { reset: true, signal: AbortSignal.timeout(2000) });
  await reply.body.dump();
  return reply.statusCode === 200;
}

/** One node, without TLS or accounts. Under root it runs as `nobody`, who must be able to read the project's folder. */
export async function startOpenSearch({ dir, settings = {} } = {}) {
  const prefix = realpathSync(requireSinkServers());
  const folder = makeFolder("opensearch", dir);
  const config = join(folder, "config");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const all = {
    "discovery.type": "single-node",
    "network.host": "127.0.0.1",
    "node.name": "spinneret",
    "http.port": port,
    "transport.port": await freePort(),
    "path.data": join(folder, "data"),
    "path.logs": join(folder, "logs"),
    "cluster.routing.allocation.disk.threshold_enabled": false,
    ...settings,
  };
  mkdirSync(config);
  // The package lacks these, and the server may not be allowed to make them.
  for (const name of ["plugins", "extensions"])
    mkdirSync(join(prefix, "libexec/opensearch", name), { recursive: true });
  writeFileSync(join(config, "opensearch.yml"), JSON.stringify(all, null, 1));
  writeFileSync(join(config, "jvm.options"), [...JVM, `-Djava.io.tmpdir=${folder}`].join("\n"));
  writeFileSync(join(config, "log4j2.properties"), LOGGING.join("\n"));
  const server = daemon({
    program: join(prefix, "libexec/opensearch/bin/opensearch"),
    args: [],
    env: { OPENSEARCH_JAVA_HOME: join(prefix, "lib/jvm"), OPENSEARCH_PATH_CONF: config, OPENSEARCH_TMPDIR: folder },
    user: ordinaryUser(folder, config),
    log: join(folder, "server.log"),
    answers: () => isReady(url),
    startTimeoutMs: 180_000,
  });
  const stop = await startInFolder(server, folder);
  return Object.assign(server, { url, port, stop });
}
