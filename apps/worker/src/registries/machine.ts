import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname } from "node:path";
import type { Sandbox } from "@nightjar/sandbox";

const MAX_FILE_BYTES = 1024 * 1024;
const LIST_TIMEOUT_MS = 60_000;

/** A place where tools have settings: the worker's own machine, or the sandbox image. */
export interface Machine {
  env: Record<string, string | undefined>;
  /** The folders that Node may be installed in. npm keeps its global settings there. */
  nodePrefixes: string[];
  /** Rejects for a file that cannot be read. */
  read(path: string): Promise<Buffer>;
}

export function thisMachine(): Machine {
  return {
    env: { ...process.env, HOME: homedir() },
    nodePrefixes: [dirname(dirname(process.execPath))],
    read: (path) => readFile(path),
  };
}

export async function machineOf(sandbox: Sandbox): Promise<Machine> {
  const argv = ["env", "-0"];
  const { stdout } = await sandbox.exec({ argv, maxOutputBytes: MAX_FILE_BYTES, timeoutMs: LIST_TIMEOUT_MS });
  const variables = String(stdout).split("\0");
  return {
    env: Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s))),
    nodePrefixes: ["/usr", "/usr/local"],
    read: (path) => sandbox.readFile(path, { offset: 0, length: MAX_FILE_BYTES }),
  };
}

/** The text of those files that can be read, in their order. */
export async function readAll(machine: Machine, paths: (string | undefined)[]): Promise<string[]> {
  const files = await Promise.all(paths.map((path) => (path ? machine.read(path).catch(() => null) : null)));
  // The decoder drops a byte order mark.
  return files.flatMap((bytes) => (bytes ? new TextDecoder().decode(bytes) : []));
}
