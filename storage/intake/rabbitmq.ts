// Invariant: between takes, the only messages that the broker counts as delivered are those that a take has returned.
// A standing subscription would hold more. They would go back at each disconnection and consumer timeout, and a quorum
// queue drops a message that has gone back too often (20 times by default, since RabbitMQ 4).
import type { Channel, ChannelModel, Message } from "amqplib";
import type { SourceOpener } from "../../engine/intake/source.ts";
import { sleep } from "../../engine/waits.ts";
import type { BrokerIntake } from "../../spider/task/schema/brokers.ts";
import { Link } from "../brokers/link.ts";
import { connectRabbitMq, ensureQueue } from "../brokers/rabbitmq.ts";
import { type Reader, sourceOn, TAKE_BYTES, WAIT_MS } from "./reader.ts";

/** How often an empty queue is looked at. */
const POLL_MS = 100;
const NOT_FOUND = 404;
const RESOURCE_LOCKED = 405;

const codeOf = (error: unknown): number | undefined => (error as { code?: number }).code;

export const openRabbitMqSource: SourceOpener<BrokerIntake<"rabbitmq">> = (settings, context) => {
  const link = new Link(context.reach);
  return link.call(async () => {
    const model = await connectRabbitMq(settings, link);
    await ensureQueue(model, settings.queue);
    return sourceOn(link, await queueReader(model, settings.queue, link));
  }, context.signal);
};

async function queueReader(model: ChannelModel, queue: string, link: Link): Promise<Reader> {
  const hurried = new AbortController();
  const openChannel = async (): Promise<Channel> =>
    (await model.createChannel()).on("error", (cause: Error) => {
      if (codeOf(cause) === NOT_FOUND)
        link.cut(new Error("RabbitMQ lost the queue; was the queue deleted?", { cause }));
      else if (codeOf(cause) !== RESOURCE_LOCKED) link.cut(cause);
    });
  let channel = await openChannel();
  let read = getMessages;
  let lastTaken: Message | undefined;

  async function next(max: number): Promise<Message[]> {
    const endsAt = performance.now() + WAIT_MS;
    const goesOn = (): boolean => !hurried.signal.aborted && performance.now() < endsAt;
    try {
      return await read(channel, queue, max, goesOn);
    } catch (error) {
      if (codeOf(error) !== RESOURCE_LOCKED || read === subscribeBriefly) throw error;
      [channel, read] = [await openChannel(), subscribeBriefly];
      return next(max);
    }
  }

  return {
    async take(max) {
      const taken = await next(max);
      lastTaken = taken.at(-1) ?? lastTaken;
      return taken.map(({ content }) => content);
    },
    hurry: () => hurried.abort(),
    async acknowledge() {
      if (!lastTaken) return;
      channel.ack(lastTaken, true);
      lastTaken = undefined;
      // An acknowledgement has no answer. This has one, and passes through the same channel and queue after it.
      await channel.checkQueue(queue);
    },
  };
}

async function getMessages(channel: Channel, queue: string, max: number, goesOn: () => boolean): Promise<Message[]> {
  const taken: Message[] = [];
  for (let bytes = 0; taken.length < max && bytes < TAKE_BYTES && goesOn(); ) {
    const message = await channel.get(queue);
    if (message) {
      taken.push(message);
      bytes += message.content.length;
      // One that has gone back before is stored at once, so that it cannot go back again for another message's fault.
      if (message.fields.redelivered) break;
    } else if (taken.length) break;
    else {
      // A quorum queue writes each `get` to its log, but not a look at its length.
      do await sleep(POLL_MS);
      while (goesOn() && !(await channel.checkQueue(queue)).messageCount);
    }
  }
  return taken;
}

/** For a quorum queue with a single active consumer, which refuses `get`. */
async function subscribeBriefly(
  channel: Channel,
  queue: string,
  max: number,
  goesOn: () => boolean,
): Promise<Message[]> {
  const taken: Message[] = [];
  await channel.prefetch(max);
  const { consumerTag } = await channel.consume(queue, (message) => message && taken.push(message));
  // The queue takes back what is on its way at a cancellation, so wait until the prefetch is used up or nothing comes.
  for (let before = -1; taken.length < max && (taken.length > before || (!taken.length && goesOn())); ) {
    before = taken.length;
    await sleep(POLL_MS);
    if (!goesOn()) break;
  }
  await channel.cancel(consumerTag);
  return taken;
}
