import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { ModelName } from "./models.ts";
import { Id } from "./primitives.ts";
import { Proof } from "./proof.ts";
import { CreateTaskRequest, Task } from "./tasks.ts";

export const CreateBestOfRequest = CreateTaskRequest.extend({
  attempts: z.int().min(2).max(INPUT_LIMITS.attempts),
  /** Taken in turn. Without them, every attempt has `model`. */
  models: z.array(ModelName).min(1).max(INPUT_LIMITS.attempts).optional(),
});
export type CreateBestOfRequest = z.infer<typeof CreateBestOfRequest>;

/** Tasks with one prompt, each proved and none pushed until a person chooses it. */
export const BestOf = z.object({
  id: Id,
  title: z.string(),
  chosenTaskId: Id.nullable(),
  /** Best first. */
  attempts: z.array(z.object({ task: Task, proof: Proof })),
});
export type BestOf = z.infer<typeof BestOf>;
