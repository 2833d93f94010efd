// The settings of the sinks that keep what they get.
import { z } from "zod";
import { headers, text } from "./values.ts";

const sql = z.strictObject({ url: text, table: text.optional() });
const search = z.strictObject({ url: text, index: text.optional(), headers: headers.optional() });

export const databaseSinks = {
  mysql: sql,
  postgres: sql,
  mongodb: z.strictObject({ url: text, collection: text.optional() }),
  elasticsearch: search,
  opensearch: search,
  s3: z.strictObject({
    bucket: text,
    prefix: text.optional(),
    endpoint: text.optional(),
    region: text.optional(),
    access_key_id: text.optional(),
    secret_access_key: text.optional(),
  }),
};

export type DatabaseSink<Type extends keyof typeof databaseSinks> = z.output<(typeof databaseSinks)[Type]>;
