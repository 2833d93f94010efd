import { EventEmitter, once } from "node:events";
import type { Channel, Message } from "amqplib";
import type { SourceOpener } from "../../engine/intake/source.ts";
import type { BrokerIntake } from "../../spider/task/schema/brokers.ts";
import { Link } from "../brokers/link.ts";
import { connectRabbitMq, ensureQueue } from "../brokers/rabbitmq.ts";
import { type Reader, sourceOn, WAIT_MS } from "./reader.ts";

/** The most messages that are here and not acknowledged. */
export const PREFETCH = 256;

export const openRabbitMqSource: SourceOpener<BrokerIntake<"rabbitmq">> = (settings, context) => {
  const link = new Link(context.reach);
  return link.call(async () => {
    const model = await connectRabbitMq(settings, link);
    await ensureQueue(model, settings.queue);
    const channel = (await model.createChannel()).on("error", link.cut);
    return sourceOn(link, await queueReader(channel, settings.queue, link));
  }, context.signal);
};

async function queueReader(channel: Channel, queue: string, link: Link): Promise<Reader> {
  const waiting: Message[] = [];
  const arrivals = new EventEmitter();
  let lastTaken: Message | undefined;
  await channel.prefetch(PREFETCH);
  await channel.consume(queue, (message) => {
    if (!message) link.cut(new Error("RabbitMQ ended the subscription; was the queue deleted?"));
    else if (waiting.push(message) > PREFETCH) link.cut(new Error("RabbitMQ sent more than it was asked for"));
    arrivals.emit("message");
  });
  return {
    async take(max) {
      if (!waiting.length) await once(arrivals, "message", { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
      const taken = waiting.splice(0, max);
      if (!taken.length) link.keepCount();
      lastTaken = taken.at(-1) ?? lastTaken;
      return taken.map(({ content }) => content);
    },
    async acknowledge() {
      if (!lastTaken) return;
      channel.ack(lastTaken, true);
      lastTaken = undefined;
      // An acknowledgement has no answer. This has one, and passes through the same channel and queue after it.
      await channel.checkQueue(queue);
    },
  };
}
