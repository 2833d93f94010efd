import { allPages, type ClientFlags, withClient } from "../client/client.ts";
import { counted, printJson, printLines } from "../print/terminal.ts";

export function unreadable(name: string, flags: ClientFlags): Promise<void> {
  return withClient(flags, async (client) => {
    const messages = await allPages(
      (cursor) => client.call("listUnreadable", { name, cursor, limit: 1000 }),
      (page) => page.messages,
    );
    if (flags.json) return printJson({ messages });
    if (!messages.length) return printLines(["No message has been set aside"]);
    const dropped = messages[0]!.seq - 1;
    return printLines([
      ...(dropped ? [`No longer kept: ${counted(dropped, "earlier message")}`] : []),
      ...messages.flatMap(({ at, intake, reason, detail, excerpt, size_bytes: size }) => [
        `${at}  ${intake}  ${reason}: ${detail}`,
        `  ${counted(size, "byte")}: ${excerpt}`,
      ]),
    ]);
  });
}
