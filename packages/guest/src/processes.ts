import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TERM_GRACE_MS = 500;
const KILL_PATIENCE_MS = 3000;
const POLL_MS = 10;

export interface ProcessInfo {
  pid: number;
  parent: number;
  session: number;
  /** The number of the command that it descends from. */
  mark: number | null;
}

/**
 * Shell text that marks every descendant. Linux ignores the limit on file locks but hands it down,
 * through `setsid`, double forks and `env -i` alike.
 */
export function markDescendants(mark: number): string {
  return `ulimit -x ${mark} 2>/dev/null`;
}

/** TERM, then KILL, for the chosen processes and their children. Never the guest or the sandbox's init. */
export async function endProcesses(chosen: (process: ProcessInfo) => boolean): Promise<void> {
  const startedAt = performance.now();
  const seen = new Set<number>();
  for (;;) {
    const elapsedMs = performance.now() - startedAt;
    const members = withChildren(listProcesses(), (info) => seen.has(info.pid) || chosen(info));
    if (members.size === 0) return;
    for (const pid of members) {
      if (elapsedMs >= TERM_GRACE_MS) sendSignal(pid, "SIGKILL");
      else if (!seen.has(pid)) sendSignal(pid, "SIGTERM");
      seen.add(pid);
    }
    if (elapsedMs > KILL_PATIENCE_MS) return;
    await sleep(POLL_MS);
  }
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended by itself.
  }
}

function withChildren(all: ProcessInfo[], chosen: (process: ProcessInfo) => boolean): Set<number> {
  const children = Map.groupBy(all, ({ parent }) => parent);
  const members = new Set(all.filter(chosen).map(({ pid }) => pid));
  for (const pid of members) for (const child of children.get(pid) ?? []) members.add(child.pid);
  return members;
}

/** All but the guest and the sandbox's init. */
export function processIds(): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid);
}

function listProcesses(): ProcessInfo[] {
  return processIds().flatMap((pid) => describeProcess(pid) ?? []);
}

function describeProcess(pid: number): ProcessInfo | null {
  const stat = readProcessFile(pid, "stat");
  // The name before these fields can hold spaces and brackets.
  const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (stat === "" || state === "Z") return null;
  const mark = /^Max file locks +\S+ +(\d+)/m.exec(readProcessFile(pid, "limits"))?.[1];
  return { pid, parent: Number(parent), session: Number(session), mark: mark ? Number(mark) : null };
}

/** Empty for a process that has ended. */
export function readProcessFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}
