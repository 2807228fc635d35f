import { z } from "zod";
import { Time } from "./primitives.ts";

export const WorkerInfo = z.object({
  id: z.string(),
  hostname: z.string(),
  sandbox: z.string(),
  concurrency: z.int(),
  running: z.int(),
  /** Limits that this worker's driver cannot enforce, in words. */
  caveats: z.array(z.string()),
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
