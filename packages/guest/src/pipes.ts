import { execFileSync } from "node:child_process";
import { constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";

const BATCH_SIZE = 32;

export interface Pipe {
  readFd: number;
  writeFd: number;
}

const spare: Pipe[] = [];

/**
 * A real pipe. Node gives a child sockets, on which `echo > /dev/stderr` and `tee /dev/stdout` fail.
 * Making one takes a process, so they are made in batches.
 */
export function takePipe(): Pipe {
  const pipe = spare.pop();
  if (pipe !== undefined) return pipe;
  const folder = mkdtempSync("/dev/shm/pipes-");
  try {
    const paths = Array.from({ length: BATCH_SIZE }, (_, index) => join(folder, String(index)));
    execFileSync("mkfifo", paths, { stdio: "ignore" });
    for (const path of paths) {
      const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ readFd, writeFd: openSync(path, constants.O_WRONLY) });
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return takePipe();
}
