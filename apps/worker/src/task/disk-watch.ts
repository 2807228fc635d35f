import { setTimeout as sleep } from "node:timers/promises";
import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { type Sandbox, SandboxLostError } from "@nightjar/sandbox";

const SHORTEST_PAUSE_MS = 3000;
/** Measuring a large tree is slow, so it gets at most this share of the time. */
const MEASURING_SHARE = 0.05;
const MEASURED_FOLDERS = [WORKSPACE_DIR, HOME_DIR, STATE_DIR, "/tmp"];

/** The host's toolchains can lie under /tmp, on the same device, where `du --one-file-system` would count them. */
async function readOnlyMounts(sandbox: Sandbox, signal: AbortSignal): Promise<string[]> {
  const argv = ["cat", "/proc/self/mounts"];
  const { stdout } = await sandbox.exec({ argv, maxOutputBytes: 1_000_000, timeoutMs: 120_000, signal });
  return [...stdout.toString().matchAll(/^\S+ (\S+) \S+ ro[, ]/gm)]
    .map(([, path = ""]) =>
      path.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8))),
    )
    .filter((path) => MEASURED_FOLDERS.some((folder) => path.startsWith(`${folder}/`)));
}

async function usedMb(sandbox: Sandbox, skipped: string[], signal: AbortSignal): Promise<number> {
  const exclusions = skipped.map((path) => `--exclude=${path.replace(/[*?[\\]/g, "\\$&")}`);
  const argv = ["du", "--summarize", "--total", "--block-size=1M", ...exclusions, ...MEASURED_FOLDERS];
  const { stdout } = await sandbox.exec({ argv, maxOutputBytes: 4096, timeoutMs: 120_000, signal });
  return Number.parseInt(stdout.toString().trimEnd().split("\n").at(-1) ?? "", 10) || 0;
}

/** Resolves with the size once the sandbox's files pass the limit, and with null when the watch ends first. */
export async function watchDisk(
  sandbox: Sandbox,
  limitMb: number,
  signal: AbortSignal,
  shortestPauseMs = SHORTEST_PAUSE_MS,
): Promise<number | null> {
  let skipped: string[] | undefined;
  for (let pauseMs = shortestPauseMs; ; ) {
    try {
      await sleep(pauseMs, undefined, { signal });
      skipped ??= await readOnlyMounts(sandbox, signal);
      const startedAt = performance.now();
      const used = await usedMb(sandbox, skipped, signal);
      if (used > limitMb) return used;
      pauseMs = Math.max(shortestPauseMs, (performance.now() - startedAt) / MEASURING_SHARE);
    } catch (error) {
      // One failed measurement must not lift the limit for good.
      if (signal.aborted || error instanceof SandboxLostError) return null;
    }
  }
}
