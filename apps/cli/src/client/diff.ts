import type { DiffQuery } from "@nightjar/protocol";
import { ApiError, UnreachableError } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { findTask } from "./find-task.ts";
import { diffLines, paintFor, printLines, write } from "./output.ts";
import { findServer, type Server } from "./server.ts";
import type { ServerOptions } from "./server-options.ts";

/** A patch need not be UTF-8. */
export async function diffBytes(
  { url, token, client }: Server,
  id: string,
  query?: DiffQuery,
): Promise<Buffer> {
  try {
    const response = await fetch(client.diffUrl(id, query), {
      headers: { authorization: `Bearer ${token}` },
    });
    if (!response.ok) throw await ApiError.from(response);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw error instanceof ApiError ? error : new UnreachableError(url, error);
  }
}

export async function diff(
  reference: string,
  options: ServerOptions & { lastTurn?: boolean },
): Promise<void> {
  const server = await findServer(options);
  const { id } = await findTask(server.client, reference);
  const patch = await diffBytes(server, id, { since: options.lastTurn ? "lastTurn" : "base" });
  if (!process.stdout.isTTY) return write(patch);
  if (patch.length === 0) return tell("There are no changes.");
  const text = patch.toString().replace(/^GIT binary patch\n(?:(?!diff ).*\n)*/gm, "Binary files differ\n");
  await printLines(diffLines(text, paintFor(process.stdout)));
}
