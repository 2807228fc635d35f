import { randomBytes } from "node:crypto";
import { expectedFailure } from "./call.ts";
import { Command, type CommandOutcome } from "./command.ts";
import { GUEST_LIMITS, type ReplyOf, type RequestOf } from "./wire.ts";

/** Past this many, the oldest ended process is forgotten. */
const MAX_REMEMBERED = 4 * GUEST_LIMITS.backgroundProcesses;

interface Background {
  command: Command;
  outcome: CommandOutcome | null;
}

const processes = new Map<string, Background>();

export async function startBackground(
  text: Buffer,
  { cwd, env }: RequestOf<"startBackground">,
): Promise<string> {
  const ended = [...processes].filter(([, { outcome }]) => outcome !== null).map(([id]) => id);
  if (processes.size - ended.length >= GUEST_LIMITS.backgroundProcesses) {
    const message = `${GUEST_LIMITS.backgroundProcesses} background processes are running. Stop one first.`;
    throw expectedFailure("EAGAIN", message);
  }
  if (processes.size >= MAX_REMEMBERED && ended[0] !== undefined) processes.delete(ended[0]);

  const command = await Command.start(text, cwd, env);
  const background: Background = { command, outcome: null };
  void command.outcome.then((outcome) => {
    if (outcome.ending === "outputLimit") {
      command.output.add(Buffer.from(`\n[Killed after printing ${GUEST_LIMITS.outputBytes} bytes.]\n`));
    }
    background.outcome = outcome;
  });
  // Random, so that an id from a task's earlier sandbox names nothing in this one.
  const id = `bg-${randomBytes(4).toString("hex")}`;
  processes.set(id, background);
  return id;
}

export function readBackground(id: string): ReplyOf<"readBackground"> {
  const background = processes.get(id);
  if (background === undefined) return null;
  const { command, outcome } = background;
  const running = outcome === null;
  return { running, exitCode: outcome?.exitCode ?? null, output: command.output.take(!running) };
}

export async function stopBackground(id: string): Promise<ReplyOf<"stopBackground">> {
  const command = processes.get(id)?.command;
  await command?.stop("aborted");
  await command?.outcome;
  return readBackground(id);
}
