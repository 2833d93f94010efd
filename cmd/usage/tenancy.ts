// The commands for tenants, keys and the audit log.
import { type Command, Option } from "commander";
import { ROLES } from "../../engine/ports/tenancy.ts";
import { clientCommand } from "./kinds.ts";

const tenants = (): Promise<typeof import("../commands/admin/tenants.ts")> => import("../commands/admin/tenants.ts");
const keys = (): Promise<typeof import("../commands/admin/keys.ts")> => import("../commands/admin/keys.ts");

const withLimits = (command: Command): Command =>
  command
    .option("--max-runs <count>", "runs at work at one time")
    .option("--rate-limit <rate>", "requests to all hosts together, such as 100/1s")
    .option("--pages-per-day <count>", "pages in a UTC day")
    .option("--stored-bytes <size>", "what it may keep, such as 10GB")
    .option("--chrome-tabs <count>", "tabs open at one time")
    .option("--host-rate-limit <rate>", "the highest rate_limit that its tasks get")
    .option("--host-concurrency <count>", "the highest host_concurrency that its tasks get")
    .option("--worker-labels <key=value,...>", "the labels that its workers must have")
    .addHelpText("after", '\n"none" lifts a limit.');

export function addTenancyCommands(program: Command): void {
  const tenant = program.command("tenant").description("add, list and delete tenants, and set their quotas");
  withLimits(clientCommand(tenant, "add <name>", "add a tenant")).action(async (name, flags) =>
    (await tenants()).add(name, flags),
  );
  clientCommand(tenant, "list", "list the tenants").action(async (flags) => (await tenants()).list(flags));
  clientCommand(tenant, "show [name]", "show a tenant's quota and usage; by default your own").action(
    async (name, flags) => (await tenants()).show(name, flags),
  );
  withLimits(clientCommand(tenant, "quota <name>", "change the limits that are named")).action(async (name, flags) =>
    (await tenants()).setQuota(name, flags),
  );
  clientCommand(tenant, "delete <name>", "remove a tenant with all that it has, for good")
    .option("--yes", "go ahead")
    .action(async (name, flags) => (await tenants()).remove(name, flags));

  const key = program.command("key").description("make, list, rotate and revoke API keys");
  clientCommand(key, "add <tenant>", "make a key and print it, this one time")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).makeOptionMandatory())
    .option("--note <text>", "what it is for")
    .action(async (name, flags) => (await keys()).add(name, flags));
  clientCommand(key, "list [tenant]", "list a tenant's keys").action(async (name, flags) =>
    (await keys()).list(name, flags),
  );
  clientCommand(key, "rotate <id>", "replace a key with a new one, which takes over its keys and schedules").action(
    async (id, flags) => (await keys()).rotate(id, flags),
  );
  clientCommand(key, "revoke <id>", "end a key for good, with the keys that it made, and stop their schedules")
    .option("--dry-run", "show what would end, and change nothing")
    .option("--no-cascade", "end this key alone")
    .option("--yes", "ask nothing, even for the last cluster_admin key")
    .action(async (id, flags) => (await keys()).revoke(id, flags));

  clientCommand(program, "whoami", "show the tenant and the role that you act in").action(async (flags) =>
    (await keys()).whoAmI(flags),
  );
  clientCommand(program, "audit", "list the changes that were asked for, the newest first")
    .addOption(new Option("--all", "of every tenant").conflicts("tenant"))
    .option("--actor <who>", "only this caller's: a key's id or note, or a name such as admin_key")
    .option("--action <call>", "only this call, such as SubmitTask")
    .option("--target <name>", "only what was done to this task, key or other name")
    .option("--outcome <outcome>", "OK, FAILED, or a kind of error")
    .option("--since <time>", "from this UTC date or RFC 3339 time on")
    .option("--until <time>", "before this date or time")
    .option("--limit <count>", "how many to list", "100")
    .action(async (flags) => (await import("../commands/admin/audit.ts")).audit(flags));
}
