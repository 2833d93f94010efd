// RabbitMQ 4, whose quorum queues drop a message after 20 redeliveries by default.
import { connect } from "amqplib";
import { afterAll, beforeAll } from "vitest";
import { requireRabbitMq4 } from "../../../scripts/conda-packages.mjs";
import { startRabbitMq } from "../../../scripts/servers/rabbitmq.mjs";
import { quorumContract } from "../../brokers/quorum-contract.ts";
import { freshName } from "../../brokers/support.ts";
import { intakeContract } from "../../intake/contract.ts";
import { startSinkRelay } from "../relay.ts";

let rabbit;
let client;
let channel;

beforeAll(async () => {
  rabbit = await startRabbitMq({ prefix: requireRabbitMq4() });
  client = await connect(rabbit.url, { noDelay: true });
  channel = await client.createConfirmChannel();
});
afterAll(async () => {
  await client?.close();
  await rabbit?.stop();
});

intakeContract({
  type: "rabbitmq",
  relay: () => startSinkRelay(rabbit.port),
  // The class and method of basic.ack.
  acknowledgement: "\0\x3c\0\x50",
  async queue() {
    const { queue } = await channel.assertQueue(freshName(), { arguments: { "x-queue-type": "quorum" } });
    return {
      settings: (address) => ({ url: rabbit.url.replace(/@.*/, `@${address}`), queue }),
      put(bodies) {
        for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body));
        return channel.waitForConfirms();
      },
    };
  },
});

quorumContract(() => ({ url: rabbit.url, channel }));
