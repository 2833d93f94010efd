import type { Cluster, KafkaMessage, PartitionOffset } from "kafkajs";
import { errorTypeOf } from "../brokers/kafka.ts";
import { insideKafkaJs } from "../brokers/kafkajs.ts";
import { WAIT_MS } from "./reader.ts";

/** A broker sends a larger first batch all the same. */
const PARTITION_BYTES = 256 << 10;
const BROKER_BYTES = 1 << 20;
const READ_COMMITTED = 1;

export interface Fetched {
  partition: number;
  nextOffset: string;
  body: Uint8Array;
}

interface PartitionReply {
  partition: number;
  messages: unknown[];
}

/** The driver's view of a reply: its `messages` leave out those before the offset, aborted ones and markers. */
type Batch = new (
  topic: string,
  offset: string,
  reply: PartitionReply,
) => { messages: KafkaMessage[]; lastOffset(): string };

const after = (offset: string): string => String(BigInt(offset) + 1n);

/** Reads all of a topic's partitions onward from their committed offsets, or else from their beginnings. */
export class TopicFetcher {
  readonly #cluster: Cluster;
  readonly #topic: string;
  readonly #committed: (partitions: number[]) => Promise<PartitionOffset[]>;
  readonly #Batch = insideKafkaJs<Batch>("consumer/batch");
  readonly #positions = new Map<number, string>();
  #turn = 0;

  constructor(cluster: Cluster, topic: string, committed: (partitions: number[]) => Promise<PartitionOffset[]>) {
    this.#cluster = cluster;
    this.#topic = topic;
    this.#committed = committed;
  }

  async next(): Promise<Fetched[]> {
    await this.#cluster.refreshMetadataIfNecessary();
    const partitions = this.#cluster.findTopicPartitionMetadata(this.#topic).map(({ partitionId }) => partitionId);
    await this.#locate(partitions.filter((partition) => !this.#positions.has(partition)));
    const leaders = Object.entries(this.#cluster.findLeaderForPartitions(this.#topic, partitions));
    if (!leaders.length) throw new Error("the Kafka topic has no partitions");
    // At first without waiting, or an idle broker would hold up a busy one. In turns, so that one reply is held at a time.
    for (let left = leaders.length; left > 0; left--) {
      const ready = await this.#fetch(...leaders[this.#turn++ % leaders.length]!, 0);
      if (ready.length) return ready;
    }
    return (await Promise.all(leaders.map(([nodeId, led]) => this.#fetch(nodeId, led, WAIT_MS / 2)))).flat();
  }

  async #locate(partitions: number[]): Promise<void> {
    if (!partitions.length) return;
    for (const { partition, offset } of await this.#committed(partitions))
      if (offset !== "-1") this.#positions.set(partition, offset);
    await this.#rewind(partitions.filter((partition) => !this.#positions.has(partition)));
  }

  async #rewind(partitions: number[]): Promise<void> {
    const wanted = { topic: this.#topic, partitions: partitions.map((partition) => ({ partition })) };
    const [found] = await this.#cluster.fetchTopicsOffset([{ ...wanted, fromBeginning: true }]);
    for (const { partition, offset } of found?.partitions ?? []) this.#positions.set(partition, offset);
  }

  async #fetch(nodeId: string, led: number[], maxWaitTime: number): Promise<Fetched[]> {
    const broker = await this.#cluster.findBroker({ nodeId });
    const partitions = led.map((partition) => ({
      partition,
      fetchOffset: this.#positions.get(partition)!,
      maxBytes: PARTITION_BYTES,
    }));
    const topics = [{ topic: this.#topic, partitions }];
    try {
      const reply = await broker.fetch({ topics, maxWaitTime, maxBytes: BROKER_BYTES, isolationLevel: READ_COMMITTED });
      const { responses } = reply as { responses: { partitions: PartitionReply[] }[] };
      return responses.flatMap((response) => response.partitions).flatMap((each) => this.#unpack(each));
    } catch (error) {
      if (errorTypeOf(error) !== "OFFSET_OUT_OF_RANGE") throw explained(error as Error);
      // The topic's retention has passed the offset, or the topic was made anew.
      await this.#rewind([(error as PartitionReply).partition]);
      return [];
    }
  }

  #unpack(reply: PartitionReply): Fetched[] {
    if (!reply.messages.length) return [];
    const { partition } = reply;
    const batch = new this.#Batch(this.#topic, this.#positions.get(partition)!, reply);
    this.#positions.set(partition, after(batch.lastOffset()));
    return batch.messages.map(({ offset, value }) => ({
      partition,
      nextOffset: after(offset),
      body: value ?? new Uint8Array(),
    }));
  }
}

function explained(cause: Error): Error {
  const [, codec] = /^(\w+) compression not implemented/.exec(cause.message) ?? [];
  if (codec) return new Error(`the Kafka topic holds ${codec} batches; only gzip or none can be read`, { cause });
  if (cause.name.startsWith("KafkaJS")) return cause;
  return new Error(`a batch of the Kafka topic cannot be decoded: ${cause.message}`, { cause });
}
