import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const END_TIMEOUT_MS = 30_000;
const END_POLL_MS = 5;

/** Notes a sandbox's init on its disk, for any worker to end. Returns the function that ends it. */
export async function recordSandbox(disk: string, initPid: number): Promise<() => Promise<void>> {
  const identity = (await identify(initPid)) ?? "";
  await writeFile(join(disk, "init"), identity);
  return () => endInit(identity);
}

export async function endSandboxOn(disk: string): Promise<void> {
  await endInit(await readFile(join(disk, "init"), "utf8").catch(() => ""));
}

/** The kernel lets an init finish only once all else in its namespace has. */
async function endInit(identity: string): Promise<void> {
  const pid = Number.parseInt(identity, 10);
  for (let waitedMs = 0; (await identify(pid)) === identity; waitedMs += END_POLL_MS) {
    if (waitedMs > END_TIMEOUT_MS) throw new Error(`The sandbox with process id ${pid} does not end.`);
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It ended just now.
    }
    await sleep(END_POLL_MS);
  }
}

/** Null for a process that has ended. Ids are reused, but not with the same start time in the same boot. */
async function identify(pid: number): Promise<string | null> {
  const stat = await readFile(`/proc/${pid}/stat`, "latin1").catch(() => null);
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (fields === undefined || fields[0] === "Z") return null;
  const startTime = fields[19];
  return `${pid} ${startTime} ${await readFile("/proc/sys/kernel/random/boot_id", "utf8")}`;
}
