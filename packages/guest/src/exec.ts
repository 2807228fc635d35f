import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type CallContext, exitStatus, stopWhenDue } from "./call.ts";
import { environment } from "./environment.ts";
import { endProcesses, sendSignal } from "./processes.ts";
import { CANNOT_RUN, NOT_FOUND } from "./shell.ts";
import { type Ending, GUEST_LIMITS, type ReplyOf, type RequestOf } from "./wire.ts";

/** The sessions of the programs now running, which are Nightjar's own and no command's. */
export const runningPrograms = new Set<number>();

export async function runProgram(request: RequestOf<"exec">, call: CallContext): Promise<ReplyOf<"exec">> {
  const child = await startProgram(request).catch((error: NodeJS.ErrnoException) => error);
  if (child instanceof Error) {
    const stderr = `Could not run ${request.argv[0]} in ${request.cwd}: ${child.message}`;
    return { exitCode: child.code === "ENOENT" ? NOT_FOUND : CANNOT_RUN, ending: "exited", stderr };
  }
  const pid = child.pid as number;
  let stopped: { ending: Ending; done: Promise<void> } | undefined;
  const stop = (ending: Ending): void => {
    stopped ??= {
      ending,
      done: endProcesses(({ session }) => session === pid).then(() => {
        child.stdout.destroy();
        child.stderr.destroy();
      }),
    };
  };
  runningPrograms.add(pid);
  const release = stopWhenDue(request.timeoutMs, call.signal, stop);
  // Whatever it leaves behind would hold its output open.
  child.on("exit", () => sendSignal(-pid, "SIGKILL"));
  // A program is free to exit without reading its input.
  pipeline(call.input, child.stdin).catch(() => {});
  const stderr = keepTail(child.stderr);
  const [[code, signal]] = await Promise.all([
    once(child, "close"),
    forward(child.stdout, request.maxOutputBytes, call).then((whole) => whole || stop("outputLimit")),
  ]);
  release();
  await stopped?.done;
  runningPrograms.delete(pid);
  return {
    exitCode: stopped ? null : exitStatus(code, signal),
    ending: stopped?.ending ?? "exited",
    stderr: stderr(),
  };
}

async function startProgram({ argv, cwd, env }: RequestOf<"exec">): Promise<ChildProcessWithoutNullStreams> {
  const [program = "", ...args] = argv;
  const child = spawn(program, args, { cwd, env: { ...environment().variables, ...env }, detached: true });
  await once(child, "spawn");
  return child;
}

/** Resolves with false when there was more than `maxBytes`. */
async function forward(stdout: Readable, maxBytes: number, call: CallContext): Promise<boolean> {
  let roomBytes = maxBytes;
  try {
    for await (const chunk of stdout as AsyncIterable<Buffer>) {
      await call.send(chunk.subarray(0, roomBytes));
      if (chunk.length > roomBytes) return false;
      roomBytes -= chunk.length;
    }
  } catch {
    // Stopping the program cuts its output short.
  }
  return true;
}

export function keepTail(stream: Readable): () => string {
  let tail: Buffer = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    tail = Buffer.concat([tail, chunk]).subarray(-GUEST_LIMITS.stderrBytes);
  });
  return () => tail.toString();
}
