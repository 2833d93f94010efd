import type { Builder } from "./builder.ts";

export async function createLedger({ types, table, index }: Builder): Promise<void> {
  const { serial, int, real, name, text, hash, blob } = types;
  await table(
    "tasks",
    false,
    `id ${serial}, tenant ${name(100)} NOT NULL, name ${name(200)} NOT NULL, version ${int} NOT NULL,
     latest_run_id ${int}, updated_at ${int} NOT NULL`,
  );
  await index("tasks_by_name", "tasks", "tenant, name", true);
  await table(
    "task_versions",
    false,
    `task_id ${int} NOT NULL, version ${int} NOT NULL, definition ${text} NOT NULL, trusted ${int} NOT NULL,
     created_at ${int} NOT NULL, PRIMARY KEY (task_id, version)`,
  );
  await table(
    "runs",
    false,
    `id ${serial}, tenant ${name(100)} NOT NULL, task_id ${int} NOT NULL, task ${name(200)} NOT NULL,
     version ${int} NOT NULL, is_local ${int} NOT NULL, trusted ${int} NOT NULL, status ${name(16)} NOT NULL,
     seeded ${int} NOT NULL, revision ${int} NOT NULL, progress ${text} NOT NULL, created_at ${int} NOT NULL,
     finished_at ${int}, turn ${int} NOT NULL`,
  );
  await index("runs_by_task", "runs", "task_id, id");
  await index("runs_by_status", "runs", "status");
  await index("runs_by_tenant", "runs", "tenant, status");
  await index("runs_by_end", "runs", "tenant, finished_at");
  await table("run_definitions", false, `run_id ${int} NOT NULL PRIMARY KEY, definition ${text} NOT NULL`);
  await table(
    "run_events",
    true,
    `run_id ${int} NOT NULL, seq ${int} NOT NULL, status ${name(16)} NOT NULL, note ${text} NOT NULL,
     created_at ${int} NOT NULL, PRIMARY KEY (run_id, seq)`,
  );
  await table(
    "seed_origins",
    true,
    `run_id ${int} NOT NULL, origin ${name(300)} NOT NULL, seq ${int} NOT NULL, PRIMARY KEY (run_id, origin)`,
  );
  await index("seed_origins_by_seq", "seed_origins", "run_id, seq");
  await table(
    "requests",
    true,
    `run_id ${int} NOT NULL, id ${int} NOT NULL, request_key ${hash} NOT NULL, kind ${name(16)} NOT NULL,
     url ${text} NOT NULL, method ${name(32)} NOT NULL, rule ${name(200)} NOT NULL, extras ${text},
     parent_id ${int}, depth ${int} NOT NULL, fetcher ${name(16)}, state ${name(16)} NOT NULL, reason ${name(40)},
     detail ${text}, host_id ${int} NOT NULL, turn ${real} NOT NULL, reserved ${int} NOT NULL, owner ${name(40)},
     lease ${int}, hop ${text}, history ${text}, updated_at ${int} NOT NULL, PRIMARY KEY (run_id, id)`,
  );
  await index("requests_by_key", "requests", "run_id, request_key", true);
  await index("requests_by_turn", "requests", "run_id, state, host_id, turn, id");
  await table(
    "request_links",
    false,
    `run_id ${int} NOT NULL, request_id ${int} NOT NULL, link_keys ${blob} NOT NULL, PRIMARY KEY (run_id, request_id)`,
  );
  await table(
    "items",
    false,
    `run_id ${int} NOT NULL, seq ${int} NOT NULL, request_id ${int} NOT NULL, rule ${name(200)} NOT NULL,
     item_key ${hash} NOT NULL, content_hash ${hash} NOT NULL, offset_bytes ${int} NOT NULL, data ${text} NOT NULL,
     PRIMARY KEY (run_id, seq)`,
  );
  await table(
    "run_hosts",
    true,
    `run_id ${int} NOT NULL, id ${int} NOT NULL, host ${name(300)} NOT NULL, due_at ${real}, state ${text} NOT NULL,
     PRIMARY KEY (run_id, id)`,
  );
  await index("run_hosts_by_name", "run_hosts", "run_id, host", true);
  await index("run_hosts_by_due", "run_hosts", "run_id, due_at");
  await table(
    "robots",
    false,
    `run_id ${int} NOT NULL, host_id ${int} NOT NULL, rules ${text} NOT NULL, PRIMARY KEY (run_id, host_id)`,
  );
  await table(
    "budgets",
    true,
    `host ${name(300)} NOT NULL PRIMARY KEY, calmed_at ${int} NOT NULL, state ${text} NOT NULL`,
  );
  await index("budgets_by_calm", "budgets", "calmed_at");
  await table(
    "cookies",
    false,
    `run_id ${int} NOT NULL, id ${name(32)} NOT NULL, seq ${int} NOT NULL, writer ${name(40)} NOT NULL,
     cookie ${text}, PRIMARY KEY (run_id, id)`,
  );
  await index("cookies_by_seq", "cookies", "run_id, seq");
  await table(
    "processes",
    true,
    `id ${name(40)} NOT NULL PRIMARY KEY, name ${name(400)} NOT NULL, beat_at ${int} NOT NULL`,
  );
  await table(
    "marks",
    false,
    `tenant ${name(100)} NOT NULL, name_hash ${hash} NOT NULL, value ${text} NOT NULL, expires_at ${int},
     PRIMARY KEY (tenant, name_hash)`,
  );
  await index("marks_by_expiry", "marks", "expires_at");
  await table(
    "seed_lists",
    false,
    `tenant ${name(100)} NOT NULL, list ${name(64)} NOT NULL, part ${int} NOT NULL, urls ${text} NOT NULL,
     size_bytes ${int} NOT NULL, put_at ${int} NOT NULL, PRIMARY KEY (tenant, list, part)`,
  );
  await table(
    "views",
    true,
    `tenant ${name(100)} NOT NULL, task ${name(200)} NOT NULL, rule ${name(200)} NOT NULL, name ${name(64)} NOT NULL,
     run_id ${int} NOT NULL, PRIMARY KEY (tenant, task, rule)`,
  );
  await table("leadership", true, `id ${int} NOT NULL PRIMARY KEY, epoch ${int} NOT NULL`);
  await table("halts", true, `subject ${name(120)} NOT NULL PRIMARY KEY, created_at ${int} NOT NULL`);
}
