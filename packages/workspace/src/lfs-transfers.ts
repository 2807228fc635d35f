import pLimit from "p-limit";
import { GitError } from "./contract.ts";
import type { LfsFolder } from "./lfs-folder.ts";
import type { LfsObject } from "./lfs-format.ts";
import { LfsOverHttp } from "./lfs-http.ts";
import { LfsOnPath } from "./lfs-path.ts";
import type { LfsRemote } from "./lfs-remote.ts";
import { GIT_LIMITS } from "./limits.ts";
import { kindOf } from "./remote-url.ts";
import type { Transport } from "./transport.ts";

const BATCH_OBJECTS = 100;
const AT_ONCE = 8;

/** By file, so that tasks which start together download once. */
const running = new Map<string, Promise<void>>();

function remoteOf(transport: Transport): LfsRemote {
  const { url } = transport.remote;
  return kindOf(url) === "path" ? new LfsOnPath(url) : new LfsOverHttp(transport);
}

function batchesOf(objects: LfsObject[]): LfsObject[][] {
  return [...Map.groupBy(objects, (_, index) => Math.floor(index / BATCH_OBJECTS)).values()];
}

/** Gets what it can. Resolves with the first reason why something is missing. */
export async function download(
  transport: Transport,
  cache: LfsFolder,
  objects: LfsObject[],
): Promise<string | null> {
  const signal = AbortSignal.timeout(GIT_LIMITS.transferMs);
  let reason: string | null = null;
  const note = (error: unknown): void => {
    if (!(error instanceof GitError)) throw error;
    reason ??= error.messageWithDetail;
  };
  for (const batch of batchesOf(objects.filter((object) => !cache.has(object)))) {
    const downloads = await remoteOf(transport).downloads(batch, signal).catch(note);
    if (!downloads) break;
    await pLimit(AT_ONCE).map(downloads, ({ object, open }) => {
      if (cache.has(object)) return;
      const file = cache.pathOf(object.oid);
      const done = running.get(file) ?? cache.add(object, open()).finally(() => running.delete(file));
      running.set(file, done);
      return done.catch(note);
    });
  }
  return reason;
}

/** Sends what the remote lacks. Resolves with the ids of those that `folder` lacks too. */
export async function upload(
  { transport, branch, signal: cancel }: { transport: Transport; branch: string; signal: AbortSignal },
  folder: LfsFolder,
  objects: LfsObject[],
): Promise<Set<string>> {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(GIT_LIMITS.transferMs)]);
  const lost = new Set<string>();
  try {
    for (const batch of batchesOf(objects)) {
      await pLimit(AT_ONCE).map(
        await remoteOf(transport).uploads(batch, branch, signal),
        async ({ object, send }) => {
          if (folder.has(object)) await send(folder.pathOf(object.oid));
          else lost.add(object.oid);
        },
      );
    }
  } catch (error) {
    cancel.throwIfAborted();
    throw error;
  }
  return lost;
}
