import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type EventData, type Task, type TaskEvent, TaskLimits, Usage, Verdict } from "@nightjar/protocol";
import { z } from "zod";

export const MAX_REPEATS = 10;
const RUN_FILE = "run.json";

const Slot = z.object({ task: z.string(), model: z.string(), repeat: z.int().min(1).max(MAX_REPEATS) });
export type Slot = z.infer<typeof Slot>;

const Attempt = Slot.extend({
  /** An `error` says nothing of the model, and counts in no figure. */
  outcome: z.enum(["solved", "failed", "error"]),
  /** `hiddenChecks`, `noChange`, `unusableReply`, or the code of the task's `reason`. */
  cause: z.string().nullable(),
  detail: z.string(),
  /** The service's own, from the checks that the agent could see. */
  verdict: Verdict.nullable(),
  steps: z.int(),
  usage: Usage,
  /** Of the system prompt and the tools' definitions. */
  promptHash: z.string().nullable(),
});
export type Attempt = z.infer<typeof Attempt>;

const Plan = z.object({
  /** Nightjar's. */
  version: z.string(),
  models: z.array(z.string()),
  /** Each task's fingerprint, by its id. */
  tasks: z.record(z.string(), z.string()),
  limits: TaskLimits,
  instructions: z.string(),
  repeats: Slot.shape.repeat,
});
export type Plan = z.infer<typeof Plan>;

const Run = Plan.extend({
  format: z.literal(1),
  startedAt: z.string(),
  attempts: z.array(Attempt.extend({ transcript: z.string() })),
});
export type Run = z.infer<typeof Run>;

export interface Transcript {
  task: Task | null;
  events: TaskEvent[];
  diff: string;
  hiddenChecks: EventData<"check.finished">[];
}

/** Takes a run's folder, or its run.json under any name. */
export async function readRun(path: string): Promise<Run> {
  const file = path.endsWith(".json") ? path : join(path, RUN_FILE);
  try {
    return Run.parse(JSON.parse(await readFile(file, "utf8")));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new Error(`Cannot read ${file} as a run: ${cause}`);
  }
}

async function writeWhole(path: string, value: unknown): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const partial = join(dirname(path), `.${basename(path)}.partial`);
  await writeFile(partial, `${JSON.stringify(value, null, 2)}\n`, { flush: true });
  await rename(partial, path);
}

function isSameSlot(a: Slot, b: Slot): boolean {
  return a.task === b.task && a.model === b.model && a.repeat === b.repeat;
}

/** The attempts that have no result yet, or only an error. A run that is cut short covers its tasks evenly. */
export function openSlots({ repeats, tasks, models, attempts }: Run): Slot[] {
  const slots = Array.from({ length: repeats }, (_, index) =>
    Object.keys(tasks).flatMap((task) => models.map((model) => ({ task, model, repeat: index + 1 }))),
  );
  const done = Map.groupBy(
    attempts.filter(({ outcome }) => outcome !== "error"),
    ({ task }) => task,
  );
  return slots.flat().filter((slot) => !done.get(slot.task)?.some((attempt) => isSameSlot(attempt, slot)));
}

/** A run that is saved after each attempt. */
export class RunFolder {
  readonly path: string;
  readonly run: Run;
  #saving: Promise<void> = Promise.resolve();

  private constructor(path: string, run: Run) {
    this.path = path;
    this.run = run;
  }

  static async create(path: string, plan: Plan): Promise<RunFolder> {
    if (existsSync(join(path, RUN_FILE)))
      throw new Error(`${path} already holds a run. Go on with it with --resume, or choose another folder.`);
    const folder = new RunFolder(path, {
      format: 1,
      startedAt: new Date().toISOString(),
      ...plan,
      attempts: [],
    });
    await writeWhole(join(path, RUN_FILE), folder.run);
    return folder;
  }

  /** Only the repeats may differ from what it was started with, and only grow. */
  static async resume(path: string, { repeats, ...plan }: Plan): Promise<RunFolder> {
    const run = await readRun(path);
    const changed = Object.entries(plan).filter(
      ([key, value]) => !isDeepStrictEqual(value, run[key as keyof Plan]),
    );
    if (changed.length > 0) {
      const names = changed.map(([key]) => key).join(", ");
      throw new Error(
        `The run in ${path} differs in its ${names}. Resume it with the options that started it.`,
      );
    }
    return new RunFolder(path, { ...run, repeats: Math.max(repeats, run.repeats) });
  }

  async add(attempt: Attempt, transcript: Transcript): Promise<void> {
    const { task, model, repeat } = attempt;
    const modelFolder = `${model.replace(/[^\w.-]+/g, "-").slice(-60)}-${hash("sha256", model).slice(0, 6)}`;
    const file = `transcripts/${modelFolder}/${task}.${repeat}.json`;
    await writeWhole(join(this.path, file), transcript);
    const others = this.run.attempts.filter((other) => !isSameSlot(other, attempt));
    this.run.attempts = [...others, { ...attempt, transcript: file }];
    this.#saving = this.#saving.then(() => writeWhole(join(this.path, RUN_FILE), this.run));
    await this.#saving;
  }
}
