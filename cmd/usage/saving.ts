// The commands for what is saved by name: versions of tasks, scripts, templates and secrets.
import type { Command } from "commander";
import { clientCommand } from "./kinds.ts";

const versions = (): Promise<typeof import("../commands/tasks/versions.ts")> => import("../commands/tasks/versions.ts");
const documents = (): Promise<typeof import("../commands/tasks/documents.ts")> =>
  import("../commands/tasks/documents.ts");
const secrets = (): Promise<typeof import("../commands/admin/secrets.ts")> => import("../commands/admin/secrets.ts");

export function addSavingCommands(program: Command): void {
  clientCommand(program, "versions <name> [version]", "list a task's versions, or show one").action(
    async (name, version, flags) => (await versions()).versions(name, version, flags),
  );
  clientCommand(program, "rollback <name> <version>", "save an earlier version of a task as the latest")
    .option("--start", "start it too")
    .action(async (name, version, flags) => (await versions()).rollback(name, version, flags));

  for (const kind of ["Script", "Template"] as const) {
    const word = kind.toLowerCase();
    const group = program.command(word).description(`save ${word}s by name, with versions`);
    clientCommand(group, "save <name> <file>", `check a ${word} and save it as a new version`).action(
      async (name, file, flags) => (await documents()).save(kind, name, file, flags),
    );
    clientCommand(group, "get <name>", "print the latest version, or NAME@3").action(async (name, flags) =>
      (await documents()).get(kind, name, flags),
    );
    clientCommand(group, "list", `list the ${word}s`).action(async (flags) => (await documents()).list(kind, flags));
    clientCommand(group, "versions <name>", "list its versions").action(async (name, flags) =>
      (await versions()).listVersions(kind, name, flags),
    );
    clientCommand(group, "delete <name>", "remove every version").action(async (name, flags) =>
      (await documents()).remove(kind, name, flags),
    );
  }

  const secret = program.command("secret").description("save the values that tasks use as ${secret:NAME}");
  clientCommand(secret, "set <name>", "save a secret; its value comes from standard input or --file")
    .option("--file <file>", "the file that holds the value")
    .action(async (name, flags) => (await secrets()).set(name, flags));
  clientCommand(secret, "list", "list the secrets' names").action(async (flags) => (await secrets()).list(flags));
  clientCommand(secret, "delete <name>", "remove a secret").action(async (name, flags) =>
    (await secrets()).remove(name, flags),
  );
}
