import { setTimeout as sleep } from "node:timers/promises";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import { HOME_DIR, type Sandbox, STATE_DIR } from "@nightjar/sandbox";

const SHORTEST_PAUSE_MS = 3000;
/** Measuring a large tree is slow, so it gets at most this share of the time. */
const MEASURING_SHARE = 0.05;

async function usedMb(sandbox: Sandbox, signal: AbortSignal): Promise<number> {
  const argv = [
    "du",
    "--summarize",
    "--total",
    "--block-size=1M",
    WORKSPACE_DIR,
    HOME_DIR,
    STATE_DIR,
    "/tmp",
  ];
  const { stdout } = await sandbox.exec({ argv, maxOutputBytes: 4096, timeoutMs: 120_000, signal });
  return Number.parseInt(stdout.toString().trimEnd().split("\n").at(-1) ?? "", 10) || 0;
}

/** Resolves with the size once the sandbox's files pass the limit, and with null when the watch ends first. */
export async function watchDisk(
  sandbox: Sandbox,
  limitMb: number,
  signal: AbortSignal,
): Promise<number | null> {
  try {
    for (let pauseMs = SHORTEST_PAUSE_MS; ; ) {
      await sleep(pauseMs, undefined, { signal });
      const startedAt = performance.now();
      const used = await usedMb(sandbox, signal);
      if (used > limitMb) return used;
      pauseMs = Math.max(SHORTEST_PAUSE_MS, (performance.now() - startedAt) / MEASURING_SHARE);
    }
  } catch {
    return null;
  }
}
