import { z } from "zod";
import { Id } from "../primitives.ts";
import { WorkerInfo } from "../system.ts";

const OpenTasks = z.object({
  count: z.int(),
  /** The few that were asked for first. */
  oldest: z.array(z.object({ id: Id, title: z.string() })),
});

/** The tasks are those of the caller's teams. Workers serve every team. */
export const Dashboard = z.object({
  running: OpenTasks,
  queued: OpenTasks,
  waiting: OpenTasks,
  workers: z.array(
    WorkerInfo.pick({ id: true, hostname: true, sandbox: true }).extend({
      slots: z.int(),
      freeSlots: z.int(),
    }),
  ),
});
export type Dashboard = z.infer<typeof Dashboard>;
