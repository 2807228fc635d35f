import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TERM_GRACE_MS = 500;
const KILL_PATIENCE_MS = 3000;
const POLL_MS = 10;
export const IS_GVISOR = existsSync("/proc/sentry-meminfo");
const HIGHEST_OOM_SCORE = 1000;

let lastMark = 0;
/** The mark that each out-of-memory score last stood for. */
const markOfScore = new Map<number, number>();

export interface ProcessInfo {
  pid: number;
  parent: number;
  session: number;
  /** The number of the command that it descends from. */
  mark: number | null;
}

/**
 * A new mark, and shell text that gives it to every descendant. Linux ignores the limit on file locks but hands
 * it down, through `setsid`, double forks and `env -i` alike. gVisor cannot set it, but treats the out-of-memory
 * score in that way.
 */
export function markDescendants(): { mark: number; script: string } {
  const mark = ++lastMark;
  const setScore = (score: number): string => `{ echo ${score} >/proc/self/oom_score_adj; } 2>/dev/null`;
  // When memory runs out, the kernel is to kill a command and not the guest.
  if (!IS_GVISOR) return { mark, script: `ulimit -x ${mark} 2>/dev/null; ${setScore(HIGHEST_OOM_SCORE)}` };
  const score = mark <= HIGHEST_OOM_SCORE ? mark : longestUnusedScore();
  markOfScore.delete(score);
  markOfScore.set(score, mark);
  return { mark, script: setScore(score) };
}

function longestUnusedScore(): number {
  const inUse = new Set(processIds().map(scoreOf));
  return markOfScore.keys().find((score) => !inUse.has(score)) ?? HIGHEST_OOM_SCORE;
}

function scoreOf(pid: number): number {
  return Number(readProcessFile(pid, "oom_score_adj"));
}

function markOf(pid: number): number | null {
  if (IS_GVISOR) return markOfScore.get(scoreOf(pid)) ?? null;
  const mark = /^Max file locks +\S+ +(\d+)/m.exec(readProcessFile(pid, "limits"))?.[1];
  return mark ? Number(mark) : null;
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

export function endDescendants(ofMark: number, shellPid: number | undefined): Promise<void> {
  // A shell that has only just started is not marked yet.
  return endProcesses(({ mark, session }) => (mark === null ? session === shellPid : mark === ofMark));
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
  return { pid, parent: Number(parent), session: Number(session), mark: markOf(pid) };
}

/** Empty for a process that has ended. */
export function readProcessFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}
