import { z } from "zod";
import { Time } from "./primitives.ts";

/** A package registry that a worker's or its image's tools are set to use. */
export const Registry = z.object({
  host: z.string(),
  port: z.int(),
  private: z.boolean(),
  /** Such as npm or pip. */
  tools: z.array(z.string()),
  /** What allows it in `allowedDomains`. */
  entry: z.string(),
});
export type Registry = z.infer<typeof Registry>;

export const WorkerInfo = z.object({
  id: z.string(),
  hostname: z.string(),
  sandbox: z.string(),
  concurrency: z.int(),
  running: z.int(),
  /** What its tasks may reserve together. A worker of an older release does not say. */
  cpus: z.number().optional(),
  memoryMb: z.int().optional(),
  /** Limits that this worker's driver cannot enforce, in words. */
  caveats: z.array(z.string()),
  registries: z.array(Registry),
  seenAt: Time,
});
export type WorkerInfo = z.infer<typeof WorkerInfo>;

export interface Size {
  cpus: number;
  memoryMb: number;
}

/** A repo's size, with null for what it leaves to the worker. */
export type WantedSize = Record<keyof Size, number | null>;

/** Whether a task would fit if the worker ran no other. */
export function couldHold(
  { cpus = Infinity, memoryMb = Infinity }: Partial<Size>,
  wanted: WantedSize,
): boolean {
  return (wanted.cpus ?? 0) <= cpus && (wanted.memoryMb ?? 0) <= memoryMb;
}

export const SystemInfo = z.object({
  version: z.string(),
  /** Why no task could run now. Empty when the service is ready. */
  problems: z.array(z.string()),
  workers: z.array(WorkerInfo),
  /** Folders under which a repo may be registered by path. */
  localRepoFolders: z.array(z.string()),
});
export type SystemInfo = z.infer<typeof SystemInfo>;
