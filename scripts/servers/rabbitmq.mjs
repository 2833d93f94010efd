import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { connect } from "amqplib";
import { daemon, makeFolder, removeFolder, requireProgram } from "./daemon.mjs";
import { freePort } from "./free-port.mjs";

/** The one on the PATH switches to the system's user and folders. */
const PROGRAM = "/usr/lib/rabbitmq/bin/rabbitmq-server";
const CREDENTIALS = { username: "spinneret", password: "spinneret-secret" };

async function listens(port) {
  const socket = connectTcp(port, "127.0.0.1");
  await once(socket, "connect");
  return Boolean(socket.destroy());
}

/**
 * A RabbitMQ whose data outlives a kill. With `certificates` (from makeCertificates) it speaks TLS too, on `tlsPort`.
 * `settings` are further lines of rabbitmq.conf. `prefix` is a conda environment to run it from, in place of Debian's.
 */
export async function startRabbitMq({ dir, certificates, settings = {}, prefix } = {}) {
  const epmdProgram = prefix ? join(prefix, "bin/epmd") : requireProgram("epmd");
  const folder = makeFolder("rabbitmq", dir);
  const [port, tlsPort, epmdPort, nodePort] = [await freePort(), await freePort(), await freePort(), await freePort()];
  const lines = Object.entries({
    "listeners.tcp.1": `127.0.0.1:${port}`,
    default_user: CREDENTIALS.username,
    default_pass: CREDENTIALS.password,
    ...(certificates && {
      "listeners.ssl.1": `127.0.0.1:${tlsPort}`,
      "ssl_options.certfile": certificates.cert,
      "ssl_options.keyfile": certificates.key,
    }),
    ...settings,
  });
  writeFileSync(join(folder, "rabbitmq.conf"), lines.map(([name, value]) => `${name} = ${value}\n`).join(""));
  const url = `amqp://${CREDENTIALS.username}:${CREDENTIALS.password}@127.0.0.1:${port}`;

  // Erlang would start a name server of its own, on every interface, which outlives it.
  const epmd = daemon({
    program: epmdProgram,
    args: ["-address", "127.0.0.1", "-port", String(epmdPort)],
    log: join(folder, "epmd.log"),
    answers: () => listens(epmdPort),
  });
  const server = daemon({
    program: prefix ? join(prefix, "lib/rabbitmq/sbin/rabbitmq-server") : PROGRAM,
    args: ["-noinput"],
    env: {
      ...(prefix && { PATH: `${join(prefix, "bin")}:${process.env.PATH}` }),
      HOME: folder,
      LANG: "C.UTF-8",
      ERL_EPMD_PORT: epmdPort,
      ERL_CRASH_DUMP_SECONDS: 0,
      ERL_MAX_PORTS: 4096,
      // For the Erlang that RabbitMQ starts on the side, too.
      ERL_FLAGS:
        "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +S 1 +sbwt none +sbwtdcpu none +sbwtdio none",
      // With this the script becomes Erlang, which a kill then reaches.
      RABBITMQ_ALLOW_INPUT: "true",
      RABBITMQ_NODENAME: "rabbit@localhost",
      RABBITMQ_DIST_PORT: nodePort,
      RABBITMQ_SERVER_ERL_ARGS: "+P 65536 -code_path_choice strict",
      RABBITMQ_CONFIG_FILE: join(folder, "rabbitmq.conf"),
      RABBITMQ_CONFIG_FILES: join(folder, "conf.d"),
      RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, "advanced.config"),
      RABBITMQ_CONF_ENV_FILE: join(folder, "rabbitmq-env.conf"),
      RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, "enabled_plugins"),
      RABBITMQ_MNESIA_BASE: join(folder, "data"),
      RABBITMQ_LOG_BASE: folder,
      RABBITMQ_LOGS: "-",
    },
    log: join(folder, "server.log"),
    answers: async () => {
      await (await connect(url)).close();
      return true;
    },
  });
  async function stop() {
    await server.kill();
    await epmd.kill();
    removeFolder(folder);
  }
  try {
    await epmd.start();
    await server.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return Object.assign(server, { url, port, tlsPort, credentials: { ...CREDENTIALS }, stop });
}
