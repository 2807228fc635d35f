import { tell } from "../terminal.ts";
import { findTask } from "./find-task.ts";
import { diffLines, paintFor, printLines, write } from "./output.ts";
import { findServer } from "./server.ts";
import type { ServerOptions } from "./server-options.ts";

export async function diff(
  reference: string,
  options: ServerOptions & { lastTurn?: boolean },
): Promise<void> {
  const { client } = await findServer(options);
  const { id } = await findTask(client, reference);
  const patch = await client.getPatch(id, { since: options.lastTurn ? "lastTurn" : "base" });
  if (!process.stdout.isTTY) return write(await patch.bytes());
  if (patch.size === 0) return tell("There are no changes.");
  const text = (await patch.text()).replace(
    /^GIT binary patch\n(?:(?!diff ).*\n)*/gm,
    "Binary files differ\n",
  );
  await printLines(diffLines(text, paintFor(process.stdout)));
}
