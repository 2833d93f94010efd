// The settings of the sinks and intakes that are queues.
import { z } from "zod";
import { text } from "./values.ts";

export const brokerSinks = {
  redis: z.strictObject({ url: text, stream: text.optional() }),
  rabbitmq: z.strictObject({ url: text, queue: text.optional() }),
  kafka: z.strictObject({ url: text, topic: text.optional() }),
};

export const brokerIntakes = {
  redis: z.strictObject({ url: text, list: text.optional(), stream: text.optional() }),
  rabbitmq: z.strictObject({ url: text, queue: text }),
  kafka: z.strictObject({ url: text, topic: text }),
};

export type BrokerSink<Type extends keyof typeof brokerSinks> = z.output<(typeof brokerSinks)[Type]>;
export type BrokerIntake<Type extends keyof typeof brokerIntakes> = z.output<(typeof brokerIntakes)[Type]>;
