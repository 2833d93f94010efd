import { z } from "zod";
import { brokerIntakes } from "./brokers.ts";
import { text } from "./values.ts";

const { redis, rabbitmq, kafka } = brokerIntakes;
const rule = text.describe("For the messages that name none.").optional();

export const intake = z.discriminatedUnion("type", [
  redis.safeExtend({ type: z.literal("redis"), rule }),
  rabbitmq.safeExtend({ type: z.literal("rabbitmq"), rule }),
  kafka.safeExtend({ type: z.literal("kafka"), rule }),
]);
