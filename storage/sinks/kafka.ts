import type { Refusal, Shipment, SinkOpener } from "../../engine/delivery/sink.ts";
import type { BrokerSink } from "../../spider/task/schema/brokers.ts";
import { connectKafka, errorTypeOf } from "../brokers/kafka.ts";
import { Link } from "../brokers/link.ts";
import { ownName } from "../brokers/own-name.ts";

/** A topic's limit, 1 MB by default, is on all that one request holds for a partition. */
const REQUEST_BYTES = 512 << 10;
/** For the key, the headers and the framing. */
const OVERHEAD_BYTES = 128;
/** By default a broker hangs up on a request of 100 MiB, without saying why. */
const MAX_BYTES = 100_000_000;
const TOO_LARGE = ["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE"];
const ALL_REPLICAS = -1;

interface KeyedMessage {
  key: string;
  value: Buffer;
  headers: Record<string, string>;
}

export const openKafkaSink: SinkOpener<BrokerSink<"kafka">> = async (settings, context) => {
  const link = new Link(context.reach);
  const { topic = ownName(context) } = settings;
  const producer = await link.call(
    () =>
      connectKafka(settings, link, async (kafka, { Partitioners }) => {
        const made = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
        await made.connect();
        return made;
      }),
    context.signal,
  );
  let requestBytes = REQUEST_BYTES;

  async function isTaken(messages: KeyedMessage[]): Promise<boolean> {
    try {
      await producer.send({ topic, messages, acks: ALL_REPLICAS });
      return true;
    } catch (error) {
      if (TOO_LARGE.includes(errorTypeOf(error) ?? "")) return false;
      throw error;
    }
  }

  async function write({ runId, parcels }: Shipment): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    const left = parcels.map(({ id, rule, data }) => ({
      key: id,
      value: Buffer.from(JSON.stringify(data)),
      headers: { rule, run: String(runId) },
    }));
    while (left.length) {
      const { count, bytes } = firstWithin(left, requestBytes);
      if (bytes <= MAX_BYTES && (await isTaken(left.slice(0, count)))) left.splice(0, count);
      else if (count > 1) requestBytes = bytes / 2;
      else {
        const { key, value } = left.shift()!;
        refusals.push({ id: key, reason: `too large for the Kafka topic: ${value.length} bytes` });
      }
    }
    return refusals;
  }
  return { write: (shipment, signal) => link.call(() => write(shipment), signal), close: link.close };
};

/** At least one. */
function firstWithin(messages: KeyedMessage[], maxBytes: number): { count: number; bytes: number } {
  let [count, bytes] = [0, 0];
  for (const { value } of messages) {
    if (count && bytes + value.length + OVERHEAD_BYTES > maxBytes) break;
    bytes += value.length + OVERHEAD_BYTES;
    count++;
  }
  return { count, bytes };
}
