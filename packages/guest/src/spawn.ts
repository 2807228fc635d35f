import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type CallContext, exitStatus, stopWhenDue } from "./call.ts";
import { closed, drained, enterable } from "./command.ts";
import { environment } from "./environment.ts";
import { keepTail } from "./exec.ts";
import { takePipe } from "./pipes.ts";
import { endDescendants, markDescendants } from "./processes.ts";
import { CANNOT_RUN } from "./shell.ts";
import type { Ending, ReplyOf, RequestOf } from "./wire.ts";

/**
 * Scripts open /dev/stdin by name. That fails on the socket which Node gives a child, and waits for ever on a
 * named pipe whose writer is done, so `cat` passes the input on through a pipe with no name.
 */
const RUN_PROGRAM = 'exec 3<&0; exec -- "$@" < <(exec cat <&3 2>/dev/null) 3<&-';

interface Started {
  child: ChildProcess;
  stdout: Socket;
  stderr: Socket;
  mark: number;
}

async function start({ argv, cwd, env }: RequestOf<"spawn">): Promise<Started> {
  const [stdout, stderr] = [takePipe(), takePipe()];
  const { mark, script } = markDescendants();
  const read = (fd: number): Socket => new Socket({ fd, writable: false });
  const streams = { stdout: read(stdout.readFd), stderr: read(stderr.readFd) };
  try {
    const child = spawn("/bin/bash", ["--norc", "-c", `${script}; ${RUN_PROGRAM}`, "bash", ...argv], {
      cwd: enterable(cwd),
      env: { ...environment().variables, ...env },
      detached: true,
      stdio: ["pipe", stdout.writeFd, stderr.writeFd],
    });
    await once(child, "spawn");
    return { child, mark, ...streams };
  } catch (error) {
    for (const stream of Object.values(streams)) stream.destroy();
    throw error;
  } finally {
    closeSync(stdout.writeFd);
    closeSync(stderr.writeFd);
  }
}

/** A repo's program. As with a command, its children may run on, and end when all commands' do. */
export async function spawnProgram(
  request: RequestOf<"spawn">,
  call: CallContext,
): Promise<ReplyOf<"spawn">> {
  const started = await start(request).catch((error: Error) => error);
  if (started instanceof Error)
    return { exitCode: CANNOT_RUN, ending: "exited", stderr: `It could not start: ${started.message}` };
  const { child, stdout, stderr, mark } = started;
  let stopped: { ending: Ending; done: Promise<void> } | undefined;
  const stop = (ending: Ending): void => {
    stopped ??= { ending, done: endDescendants(mark, child.pid) };
  };
  const release = stopWhenDue(request.timeoutMs, call.signal, stop);
  // A program is free to exit without reading its input.
  pipeline(call.input, child.stdin as Writable).catch(() => {});

  let roomBytes = request.maxOutputBytes;
  let hasExited = false;
  const forward = (chunk: Buffer): void => {
    const sent = call.send(chunk.subarray(0, Math.max(0, roomBytes)));
    roomBytes -= chunk.length;
    if (roomBytes < 0) stop("outputLimit");
    // What is left after the exit is no more than the pipe holds, and must be read before the reply.
    if (!hasExited) stdout.pause();
    void sent.then(() => stdout.resume());
  };
  stdout.on("data", forward);
  const tail = keepTail(stderr);
  const streamsClosed = Promise.all([closed(stdout), closed(stderr)]);

  const [code, signal] = await once(child, "exit");
  hasExited = true;
  release();
  stdout.resume();
  await drained(streamsClosed);
  await stopped?.done;
  // Children that outlive it are still read, or their next write would kill them.
  stdout.off("data", forward).resume();
  return {
    exitCode: stopped ? null : exitStatus(code, signal),
    ending: stopped?.ending ?? "exited",
    stderr: tail(),
  };
}
