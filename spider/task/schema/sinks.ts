import { z } from "zod";
import { durationMs } from "../units.ts";
import { brokerSinks } from "./brokers.ts";
import { databaseSinks } from "./sink-databases.ts";
import {
  checked,
  deadline,
  duration,
  headers,
  oneOrMany,
  positive,
  serviceUrl,
  signingSecret,
  text,
} from "./values.ts";

export const sinkName = z.string().regex(/^[\w.-]{1,64}$/, "must be 1 to 64 letters, digits or any of _ . -");

/** The keys that say where a sink is, by its type. */
export const SINK_ADDRESSES = {
  ...databaseSinks,
  ...brokerSinks,
  webhook: z.strictObject({ url: serviceUrl, secret: signingSecret.optional(), headers: headers.optional() }),
};

/** Which S3 server, and as whom. */
export const s3Access = z.strictObject(databaseSinks.s3.shape).omit({ bucket: true, prefix: true });

export type S3Access = z.output<typeof s3Access>;
export type DriverType = keyof typeof SINK_ADDRESSES;
export type SinkAddress<Type extends DriverType> = z.output<(typeof SINK_ADDRESSES)[Type]>;

const feeding = z
  .strictObject({
    name: sinkName.describe("Its cursor is stored under this name. By default its type, or its grant."),
    take: z.enum(["items", "changes", "dead_letters"]),
    rules: oneOrMany(text).describe("Takes only what these rules give."),
    history: z.boolean().describe("Gives each run's items ids of their own, so that no run overwrites another."),
    batch_size: positive.max(10_000).describe("The most items in one write."),
    batch_wait: duration.describe('How long a batch that is not full waits for more; "5s" by default.'),
    write_timeout: checked(deadline, (value) => (durationMs(value) > 600_000 ? "must be at most 10m" : null)).describe(
      'For one write, with its connecting; "1m" by default.',
    ),
  })
  .partial();

export const FEEDING_KEYS = Object.keys(feeding.shape);

const TYPES = { ...SINK_ADDRESSES, granted: z.strictObject({ grant: sinkName }), custom: z.strictObject({}) };

type Tables = Record<string, z.ZodObject>;
type OneOf<Types extends Tables> = {
  [Type in keyof Types]: { type: Type } & (Type extends "custom" ? unknown : z.output<Types[Type]>);
}[keyof Types];

/** A table whose `type` says which of `types` it is. Each also has the keys of `common`. */
export function tableOfType<Types extends Tables, Common extends z.ZodObject>(
  types: Types,
  common: Common,
): z.ZodType<OneOf<Types> & z.output<Common>> {
  const forms = Object.entries(types).map(([type, keys]) =>
    keys.safeExtend({ type: z.literal(type), ...common.shape }),
  );
  return z.discriminatedUnion("type", forms as z.ZodObject[] as [z.ZodObject, ...z.ZodObject[]]) as z.ZodType as never;
}

export const sink = tableOfType(TYPES, feeding).meta({ id: "sink" });

export type SinkInput = z.output<typeof sink>;
