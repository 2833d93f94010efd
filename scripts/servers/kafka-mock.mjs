import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { daemon, makeFolder, requireProgram, startInFolder } from "./daemon.mjs";

/**
 * Not Kafka: librdkafka's mock cluster, inside a kcat that reads an idle topic. It speaks the protocol on loopback
 * ports of its own choice, makes any topic with four partitions, and keeps about 5 MB of each in memory.
 */
export async function startKafkaMock({ dir, brokers = 1 } = {}) {
  const program = requireProgram("kcat");
  const folder = makeFolder("kafka-mock", dir);
  const log = join(folder, "server.log");
  const env = { HOME: folder };
  const addresses = () => /replaced with (\S+)\n/.exec(readFileSync(log, "utf8"))?.[1];
  const server = daemon({
    program,
    // It wants a broker's address, which it ignores.
    args: ["-C", "-t", "idle", "-b", "unused", "-X", `test.mock.num.brokers=${brokers}`],
    env,
    log,
    answers: async () => Boolean(addresses()),
  });
  const stop = await startInFolder(server, folder);
  const list = addresses();
  /** Runs kcat as a client of the cluster, and answers with what it prints. */
  const kcat = (args, input) => execFileSync(program, ["-q", "-b", list, ...args], { env, input, maxBuffer: 64 << 20 });
  return { ports: list.split(",").map((address) => Number(address.split(":")[1])), kcat, stop };
}
