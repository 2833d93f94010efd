import { refuse } from "../problem.ts";
import { type SinkInput, sink } from "../schema/sinks.ts";
import { validate } from "../schema/validate.ts";

const KEY = ["storage", "path"];
const TYPE_OF_SCHEME = new Map([
  ["mysql", "mysql"],
  ["postgres", "postgres"],
  ["postgresql", "postgres"],
  ["mongodb", "mongodb"],
  ["mongodb+srv", "mongodb"],
]);

/** The sink that the long spelling's `storage` stands for. */
export function sinkOfStorage(kind: "s3" | "database", path: string): SinkInput {
  if (kind === "s3") {
    const [, bucket, prefix] =
      /^(?:s3:\/\/)?([^/:]+)(?:\/(.*))?$/.exec(path) ?? refuse(KEY, 'write it like "s3://bucket/prefix"');
    return validate(sink, { type: "s3", bucket: bucket!, ...(prefix && { prefix }) }, KEY);
  }
  const type =
    TYPE_OF_SCHEME.get(path.split("://", 1)[0]!.toLowerCase()) ??
    refuse(KEY, "must be a mysql://, postgres:// or mongodb:// URL; write any other under sinks");
  return validate(sink, { type, url: path }, KEY);
}
