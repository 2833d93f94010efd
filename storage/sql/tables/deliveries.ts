import type { Builder } from "./builder.ts";

export async function createDeliveries({ types, table, index }: Builder): Promise<void> {
  const { serial, int, name, text, hash } = types;
  await table(
    "deliveries",
    true,
    `run_id ${int} NOT NULL, sink ${name(64)} NOT NULL, task_id ${int} NOT NULL, is_open ${int} NOT NULL,
     state ${text} NOT NULL, PRIMARY KEY (run_id, sink)`,
  );
  await index("deliveries_by_open", "deliveries", "is_open, task_id, sink, run_id");
  await table(
    "refusals",
    false,
    `seq ${serial}, task_id ${int} NOT NULL, run_id ${int} NOT NULL, sink ${name(64)} NOT NULL,
     parcel_id ${name(32)} NOT NULL, rule ${name(200)} NOT NULL, size_bytes ${int} NOT NULL, refused_at ${int} NOT NULL,
     reason ${text} NOT NULL, data ${text} NOT NULL`,
  );
  await index("refusals_by_parcel", "refusals", "task_id, sink, parcel_id");
  await index("refusals_by_task", "refusals", "task_id, seq");
  await index("refusals_by_run", "refusals", "run_id, sink, seq");
  await table(
    "provisional",
    false,
    `seq ${serial}, task_id ${int} NOT NULL, sink ${name(64)} NOT NULL, run_id ${int} NOT NULL, item_key ${hash} NOT NULL,
     kind ${name(16)} NOT NULL, rule ${name(200)} NOT NULL, request_key ${hash}, size_bytes ${int} NOT NULL, data ${text}`,
  );
  await index("provisional_by_key", "provisional", "task_id, sink, item_key");
  await index("provisional_by_sink", "provisional", "task_id, sink, seq");
  await table(
    "deadletters",
    false,
    `run_id ${int} NOT NULL, seq ${int} NOT NULL, request_key ${hash} NOT NULL, rule ${name(200)} NOT NULL,
     data ${text} NOT NULL, PRIMARY KEY (run_id, seq)`,
  );
}
