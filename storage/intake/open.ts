import type { Source, SourceContext, SourceOpener } from "../../engine/intake/source.ts";
import type { BrokerIntake, brokerIntakes } from "../../spider/task/schema/brokers.ts";

export type IntakeType = keyof typeof brokerIntakes;

const OPENERS: { [Type in IntakeType]: () => Promise<SourceOpener<BrokerIntake<Type>>> } = {
  redis: async () => (await import("./redis.ts")).openRedisSource,
  rabbitmq: async () => (await import("./rabbitmq.ts")).openRabbitMqSource,
  kafka: async () => (await import("./kafka.ts")).openKafkaSource,
};

/** `settings` has passed the type's schema. A driver is loaded when it is first used. */
export async function openSource(type: string, settings: object, context: SourceContext): Promise<Source> {
  const load = Object.hasOwn(OPENERS, type) && OPENERS[type as IntakeType];
  if (!load) throw new Error(`there is no intake of type ${JSON.stringify(type)}`);
  return (await load())(settings as never, context);
}
