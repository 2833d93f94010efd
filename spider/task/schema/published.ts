import { z } from "zod";
import { taskKeys } from "./task.ts";

/** The JSON Schema of the short spelling, for editors. task.schema.json is a copy. */
export function publishedSchema(): object {
  const schema = z
    .strictObject({ $schema: z.string(), ...taskKeys, start_urls: taskKeys.seeds.describe("The same as seeds.") })
    .partial()
    .meta({ title: "Spinneret task" });
  return z.toJSONSchema(schema, {
    target: "draft-7",
    override: ({ jsonSchema }) => {
      // Only the library sets this key.
      delete jsonSchema.properties?.coded;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
}
