import type { Basics } from "../basics.ts";
import { Batches } from "./batches.ts";
import { BatchRunner } from "./runner.ts";
import { Schedules } from "./schedules.ts";

export type { NewBatchTask } from "./insert.ts";
export type { CountedBranch } from "./runner.ts";
export type { Authorship } from "./schedules.ts";

export interface BatchesParts {
  batches: Batches;
  batchRunner: BatchRunner;
  schedules: Schedules;
}

export function batchesParts(basics: Basics): BatchesParts {
  return {
    batches: new Batches(basics),
    batchRunner: new BatchRunner(basics),
    schedules: new Schedules(basics.db),
  };
}
