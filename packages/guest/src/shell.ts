import { type CallContext, stopWhenDue } from "./call.ts";
import { Command } from "./command.ts";
import { GUEST_LIMITS, type ReplyOf, type RequestOf } from "./wire.ts";

/** The statuses that shells give a command that could not be run. */
export const CANNOT_RUN = 126;
export const NOT_FOUND = 127;

export async function runShell(
  text: Buffer,
  { cwd, env, timeoutMs }: RequestOf<"shell">,
  call: CallContext,
): Promise<ReplyOf<"shell">> {
  const command = await Command.start(text, cwd, env).catch((error: Error) => error);
  if (command instanceof Error) {
    const output = `The shell could not start: ${command.message}\n`;
    return { exitCode: CANNOT_RUN, ending: "exited", output, cwd };
  }
  let liveBytesLeft = GUEST_LIMITS.liveOutputBytes;
  command.onOutput = (chunk) => {
    if (liveBytesLeft > 0) void call.send(chunk.subarray(0, liveBytesLeft));
    liveBytesLeft -= chunk.length;
  };
  const release = stopWhenDue(timeoutMs, call.signal, (ending) => void command.stop(ending));
  const outcome = await command.outcome;
  release();
  return { ...outcome, output: command.output.take(true) };
}
