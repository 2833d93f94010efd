// Invariant: the group's offset in a partition is never past a message that has not been acknowledged.
// It keeps its offsets in the group but does not join it. Only the leader reads, so there is nothing to share out, and
// its successor need not wait for a dead member's session to end.
import type { Broker, Cluster, Kafka } from "kafkajs";
import type { SourceOpener } from "../../engine/intake/source.ts";
import type { BrokerIntake } from "../../spider/task/schema/brokers.ts";
import { connectKafka, errorTypeOf } from "../brokers/kafka.ts";
import { Link } from "../brokers/link.ts";
import { ownName } from "../brokers/own-name.ts";
import { type Fetched, TopicFetcher } from "./kafka-fetch.ts";
import { type Reader, sourceOn } from "./reader.ts";

/** How soon a new partition is seen. */
const METADATA_MS = 30_000;
/** The protocol's way to commit from outside a group. */
const NO_MEMBER = { groupGenerationId: -1, memberId: "" };

export const openKafkaSource: SourceOpener<BrokerIntake<"kafka">> = (settings, context) => {
  const link = new Link(context.reach);
  const { topic, group: groupId = ownName(context) } = settings;
  return link.call(async () => {
    const cluster = await connectKafka(settings, link, (kafka) => clusterOf(kafka, groupId));
    await cluster.addTargetTopic(topic);
    return sourceOn(link, topicReader(cluster, await cluster.findGroupCoordinator({ groupId }), topic, groupId));
  }, context.signal);
};

/** The driver shows its cluster only to a consumer's assigners. The consumer is never started. */
async function clusterOf(kafka: Kafka, groupId: string): Promise<Cluster> {
  const cluster = await new Promise<Cluster>((resolve) => {
    const partitionAssigners = [(given: { cluster: Cluster }) => resolve(given.cluster) as never];
    kafka.consumer({ groupId, partitionAssigners, allowAutoTopicCreation: false, metadataMaxAge: METADATA_MS });
  });
  await cluster.connect();
  return cluster;
}

function topicReader(cluster: Cluster, coordinator: Broker, topic: string, groupId: string): Reader {
  const fetcher = new TopicFetcher(cluster, topic, async (partitions) => {
    const topics = [{ topic, partitions: partitions.map((partition) => ({ partition, offset: "-1" })) }];
    return (await coordinator.offsetFetch({ groupId, topics })).responses[0]?.partitions ?? [];
  });
  let waiting: Fetched[] = [];
  /** By partition, the offset after the last message that was taken. */
  const reached = new Map<number, string>();
  return {
    async take(max) {
      if (!waiting.length) waiting = await fetcher.next();
      const taken = waiting.splice(0, max);
      for (const { partition, nextOffset } of taken) reached.set(partition, nextOffset);
      return taken.map(({ body }) => body);
    },
    async acknowledge() {
      const partitions = Array.from(reached, ([partition, offset]) => ({ partition, offset }));
      if (!partitions.length) return;
      await coordinator.offsetCommit({ groupId, ...NO_MEMBER, topics: [{ topic, partitions }] }).catch((cause) => {
        if (errorTypeOf(cause) !== "UNKNOWN_MEMBER_ID") throw cause;
        throw new Error("the Kafka group has other consumers; give the intake a group of its own", { cause });
      });
    },
  };
}
