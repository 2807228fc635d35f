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
  /** Limits that this worker's driver cannot enforce, in words. */
  caveats: z.array(z.string()),
  registries: z.array(Registry),
  seenAt: Time,
});
export type WorkerInfo = z.infer<typeof WorkerInfo>;

export const SystemInfo = z.object({
  version: z.string(),
  /** Why no task could run now. Empty when the service is ready. */
  problems: z.array(z.string()),
  workers: z.array(WorkerInfo),
  /** Folders under which a repo may be registered by path. */
  localRepoFolders: z.array(z.string()),
});
export type SystemInfo = z.infer<typeof SystemInfo>;
