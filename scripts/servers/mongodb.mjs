import { readFileSync } from "node:fs";
import { join } from "node:path";
import { requireSinkServers } from "../conda-packages.mjs";
import { daemon, makeFolder, startInFolder } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

/** A MongoDB without accounts. `flags` are further arguments of mongod. */
export async function startMongoDb({ dir, flags = [] } = {}) {
  const program = join(requireSinkServers(), "bin", "mongod");
  const folder = makeFolder("mongodb", dir);
  const log = join(folder, "server.log");
  const port = await freePort();
  const place = ["--bind_ip=127.0.0.1", `--port=${port}`, "--nounixsocket", `--dbpath=${folder}`];
  const server = daemon({
    program,
    args: [...place, "--wiredTigerCacheSizeGB=0.25", "--setParameter=diagnosticDataCollectionEnabled=false", ...flags],
    log,
    answers: async () => readFileSync(log, "utf8").includes("Waiting for connections"),
  });
  const stop = await startInFolder(server, folder);
  return Object.assign(server, { url: `mongodb://127.0.0.1:${port}/`, port, stop });
}
