import * as fs from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { environment } from "./environment.ts";
import { IS_GVISOR } from "./processes.ts";
import { GUEST_LIMITS, type NoticedPath, type ReplyOf, type RequestOf } from "./wire.ts";

/** The kernel's watches are counted by user, and so shared with other sandboxes and with the agent's own tools. */
const SHARE_OF_WATCHES = 1 / 16;
/** A full queue drops events in silence, so the watch gives up well before that many. */
const SHARE_OF_QUEUE = 1 / 4;

let watchers: fs.FSWatcher[] = [];
/** Null while nothing is watched. */
let noticed: Set<string> | null = null;
let events = 0;

function kernelLimit(name: string): number {
  return Number(fs.readFileSync(`/proc/sys/fs/inotify/${name}`, "latin1"));
}

function onDisk(path: string): Buffer {
  return Buffer.from(`${environment().workspaceDir}/${path}`, "latin1");
}

/** The kernel queues an event before the write returns, and a whole turn of the loop reads all that is queued. */
async function takeInEvents(): Promise<void> {
  await nextTurn();
  await nextTurn();
}

function stopWatching(): void {
  for (const watcher of watchers) watcher.close();
  watchers = [];
  noticed = null;
}

function watchFolders(skipped: Set<string>): void {
  const mostFolders = kernelLimit("max_user_watches") * SHARE_OF_WATCHES;
  const mostEvents = kernelLimit("max_queued_events") * SHARE_OF_QUEUE;
  const folders = [""];
  for (const folder of folders) {
    if (folders.length > Math.min(mostFolders, GUEST_LIMITS.watchedFolders))
      throw new Error("Too many folders.");
    const watcher = fs.watch(onDisk(folder), { encoding: "latin1" }, (_, name) => {
      noticed?.add(folder + name);
      if (++events > mostEvents || (noticed?.size ?? 0) > GUEST_LIMITS.noticedPaths) stopWatching();
    });
    watchers.push(watcher.on("error", stopWatching));
    // After the watch has begun, so that a new subfolder is either listed or noticed.
    for (const entry of fs.readdirSync(onDisk(folder), { withFileTypes: true, encoding: "buffer" })) {
      const path = entry.isDirectory() && folder + entry.name.toString("latin1");
      if (path && !skipped.has(path)) folders.push(`${path}/`);
    }
  }
}

export async function watchChanges({ skipped }: RequestOf<"watchChanges">): Promise<boolean> {
  stopWatching();
  if (IS_GVISOR) return false;
  // Each closed watch leaves an event in the queue.
  await takeInEvents();
  try {
    watchFolders(new Set(skipped));
    [noticed, events] = [new Set(), 0];
    return true;
  } catch {
    stopWatching();
    return false;
  }
}

function describe(path: string, room: { bytes: number }): NoticedPath {
  try {
    const stats = fs.lstatSync(onDisk(path), { throwIfNoEntry: false });
    if (!stats) return { path, kind: "gone" };
    if (!stats.isFile()) return { path, kind: "other" };
    // A write to a file with several names changes them all, and only one was noticed.
    if (stats.nlink > 1 || stats.size > room.bytes) return { path, kind: "unread" };
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, S_IXUSR } = fs.constants;
    const file = fs.openSync(onDisk(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const bytes = Buffer.alloc(stats.size);
      room.bytes -= stats.size;
      const base64 = bytes.toString("base64", 0, fs.readSync(file, bytes));
      return { path, kind: "file", isExecutable: (stats.mode & S_IXUSR) !== 0, base64 };
    } finally {
      fs.closeSync(file);
    }
  } catch {
    return { path, kind: "other" };
  }
}

export async function takeChanges(): Promise<ReplyOf<"takeChanges">> {
  await takeInEvents();
  if (!noticed) return null;
  const paths = [...noticed];
  [noticed, events] = [new Set(), 0];
  const room = { bytes: GUEST_LIMITS.noticedBytes };
  return paths.map((path) => describe(path, room));
}
