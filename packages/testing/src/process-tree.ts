import { readdirSync, readFileSync } from "node:fs";

export interface LiveProcess {
  pid: number;
  parentPid: number;
  /** Tells a process from a later one with the same id. */
  startTicks: string;
  command: string;
}

function read(pid: number): LiveProcess | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (fields[0] === "Z") return null;
    const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
    return { pid, parentPid: Number(fields[1]), startTicks: fields[19] ?? "", command };
  } catch {
    return null;
  }
}

function readAll(): LiveProcess[] {
  return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && read(Number(name))) || []);
}

export function descendantsOf(pid: number): LiveProcess[] {
  const children = Map.groupBy(readAll(), ({ parentPid }) => parentPid);
  const below = (parent: number): LiveProcess[] =>
    (children.get(parent) ?? []).flatMap((child) => [child, ...below(child.pid)]);
  return below(pid);
}

/** Finds a process that has lost its parent too. The mark must be one that the test made up. */
export function processesMarked(mark: string): LiveProcess[] {
  return readAll().filter(({ command }) => command.includes(mark));
}

export function stillRuns({ pid, startTicks }: LiveProcess): boolean {
  return read(pid)?.startTicks === startTicks;
}

/** A shell command that leaves a process behind, in a session of its own, for `processesMarked` to find. */
export function lingerCommand(mark: string): string {
  return `setsid bash -c 'exec -a ${mark} sleep 3600' >/dev/null 2>&1 &`;
}
