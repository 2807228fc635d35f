import { createHash } from "node:crypto";
import type Docker from "dockerode";
import { ask, unlessStatus } from "./engine.ts";
import type { Report } from "./image-progress.ts";

interface Pending {
  result: Promise<string>;
  listeners: Set<Report>;
}

const pendingOn = new WeakMap<Docker, Map<string, Pending>>();

export function findImage(docker: Docker, name: string): Promise<Docker.ImageInspectInfo | undefined> {
  return ask(docker.getImage(name).inspect()).catch(unlessStatus(404));
}

export function hashOf(...parts: unknown[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(Buffer.isBuffer(part) ? part : JSON.stringify(part));
  return hash.digest("hex").slice(0, 32);
}

/** Calls that overlap share one run of `work`, and each hears of its progress. */
export function share(
  docker: Docker,
  { key, report }: { key: string; report: Report },
  work: (report: Report) => Promise<string>,
): Promise<string> {
  const pending = pendingOn.get(docker) ?? new Map<string, Pending>();
  pendingOn.set(docker, pending);
  const running = pending.get(key);
  running?.listeners.add(report);
  if (running) return running.result;
  const listeners = new Set([report]);
  const result = work((message) => {
    for (const listener of listeners) listener(message);
  }).finally(() => pending.delete(key));
  pending.set(key, { result, listeners });
  return result;
}

/** `tag` holds a hash of all that goes in, so an image is made again exactly when one of those changes. */
export function ensureMade(
  docker: Docker,
  { tag, report }: { tag: string; report: Report },
  make: (report: Report) => Promise<void>,
): Promise<string> {
  return share(docker, { key: tag, report }, async (tell) => {
    if (!(await findImage(docker, tag))) await make(tell);
    return tag;
  });
}
