import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { serverAccount } from "./installations.js";

const KEPT_LOG_LINES = 12;

// Fd 4 closes without a line only when this process has died, and then the program must not live on.
const WITH_LIFELINE = '{ read -r _ <&4 || kill -INT $$; exit 0; } 2>&- 3<&- & exec "$@" 4<&-';

export interface Launched {
  child: ChildProcess;
  /** The exit code, or null after a signal. */
  exited: Promise<number | null>;
  lastLines(): string;
}

export interface LaunchOptions {
  clusterDir: string;
  onLog?: (line: string) => void;
}

/** Runs one of the server's programs on a cluster, under the server's account. */
export function launch(program: string, args: string[], { clusterDir, onLog }: LaunchOptions): Launched {
  const account = serverAccount();
  const clusterFd = openSync(clusterDir, "r");
  // Another account cannot walk through a private parent such as /root, but it can use an open folder.
  const clusterPath = account && process.platform === "linux" ? "/proc/self/fd/3" : clusterDir;
  const child = spawn("/bin/sh", ["-c", WITH_LIFELINE, "sh", program, "-D", clusterPath, ...args], {
    ...account,
    cwd: "/",
    env: { PATH: "/usr/bin:/bin", LC_ALL: "C", TZ: "UTC" },
    // Out of the terminal's group: on Ctrl-C, workers still need the database to hand their tasks over.
    detached: true,
    stdio: ["ignore", "ignore", "pipe", clusterFd, "pipe"],
  });
  closeSync(clusterFd);

  const lines: string[] = [];
  const keep = (line: string): void => {
    if (lines.push(line) > KEPT_LOG_LINES) lines.shift();
    onLog?.(line);
  };
  createInterface(child.stderr as Readable).on("line", keep);
  const lifeline = (child.stdio[4] as Writable).on("error", () => {});
  child.on("error", (error) => keep(error.message)).on("exit", () => lifeline.end("\n"));
  const exited = new Promise<number | null>((resolve) => child.on("close", resolve));
  return { child, exited, lastLines: () => lines.join("\n") };
}
