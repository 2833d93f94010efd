import { unescape } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import type { Kafka, SASLOptions } from "kafkajs";
import { readHostAndPort } from "../../spider/task/broker-address.ts";
import type { KafkaAccess } from "../../spider/task/schema/brokers.ts";
import { mendKafkaJs } from "./kafkajs.ts";
import type { Link } from "./link.ts";

const CONNECT_MS = 5000;

/**
 * Tries `connect` with each of the `brokers` in turn. The client retries nothing, and makes every socket through the
 * link, those to the brokers that the cluster names too.
 */
export async function connectKafka<Client>(
  { brokers, tls = false, ca, sasl: mechanism = "plain", username, password }: KafkaAccess,
  link: Link,
  connect: (kafka: Kafka, driver: typeof import("kafkajs")) => Promise<Client>,
): Promise<Client> {
  const { default: driver } = await import("kafkajs");
  mendKafkaJs();
  let failure: unknown;
  for (const seed of [brokers].flat().map(readHostAndPort)) {
    if (typeof seed === "string") throw new Error(`each of the brokers ${seed}`);
    const kafka = new driver.Kafka({
      clientId: "spinneret",
      // The driver splits this at its first colon, which an IPv6 address would not survive.
      brokers: [`${encodeURIComponent(seed.host)}:${seed.port}`],
      sasl: username ? ({ mechanism, username, password } as SASLOptions) : undefined,
      socketFactory: ({ host, port, onConnect }) =>
        link.dial({ host: unescape(host), port, tls, ca }).once(tls ? "secureConnect" : "connect", onConnect),
      connectionTimeout: CONNECT_MS,
      // The caller's signal is the deadline.
      enforceRequestTimeout: false,
      retry: { retries: 0 },
      logLevel: driver.logLevel.NOTHING,
      // KAFKAJS_LOG_LEVEL would override the level.
      logCreator: () => () => {},
    });
    try {
      return await Promise.race([connect(kafka, driver), lateness()]);
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

/** So that a broker which accepts connections and says nothing does not hide the next. */
async function lateness(): Promise<never> {
  await sleep(CONNECT_MS, null, { ref: false });
  throw new Error(`Kafka did not answer within ${CONNECT_MS / 1000} s`);
}

/** The protocol's name for what went wrong, such as `MESSAGE_TOO_LARGE`. The driver wraps its errors. */
export function errorTypeOf(error: unknown): string | undefined {
  return error instanceof Error ? ((error as { type?: string }).type ?? errorTypeOf(error.cause)) : undefined;
}
