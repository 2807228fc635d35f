import { z } from "zod";
import type { TestLists } from "./findings.ts";
import { INPUT_LIMITS } from "./limits.ts";
import { ModelName } from "./models.ts";
import { Id } from "./primitives.ts";
import { Proof } from "./proof.ts";
import { CreateTaskRequest, Task, type Verdict } from "./tasks.ts";

export const CreateBestOfRequest = CreateTaskRequest.extend({
  attempts: z.int().min(2).max(INPUT_LIMITS.attempts),
  /** Taken in turn. Without them, every attempt has `model`. */
  models: z.array(ModelName).min(1).max(INPUT_LIMITS.attempts).optional(),
});
export type CreateBestOfRequest = z.infer<typeof CreateBestOfRequest>;

export const Attempt = z.object({
  /** From 1, in the order in which the attempts that still exist were made. */
  number: z.int(),
  task: Task,
  proof: Proof,
  /** Time on a worker. Time in the queue or waiting for a person does not count. */
  runningMs: z.number(),
});
export type Attempt = z.infer<typeof Attempt>;

/** Tasks with one prompt, each proved and none pushed until a person chooses it. */
export const BestOf = z.object({
  id: Id,
  title: z.string(),
  /** Stays true when the chosen attempt is deleted, which makes `chosenTaskId` null again. */
  decided: z.boolean(),
  chosenTaskId: Id.nullable(),
  /** Best first. */
  attempts: z.array(Attempt),
});
export type BestOf = z.infer<typeof BestOf>;

/** All attempts have the same checks, so one that is `unchecked` beside a `failing` one kept them from running. */
const VERDICT_ORDER: (Verdict | null)[] = [
  "verified",
  "noNewFailures",
  "review",
  "failing",
  "unchecked",
  "noChange",
  null,
];

export function testCount({ checks }: Pick<Proof, "checks">, list: keyof TestLists): number {
  return checks.reduce((count, { tests }) => count + tests[list].count, 0);
}

/** The verdict on an attempt as it stands: one that is at work again, or stopped halfway, has none. */
export function standingVerdict({ task, proof }: Attempt): Verdict | null {
  return task.verdict && (proof.verdict ?? task.verdict);
}

interface Criterion {
  /** What the attempt that wins by it has. */
  lead: string;
  /** Lower is better. */
  measure(attempt: Attempt): number;
}

const CRITERIA: Criterion[] = [
  { lead: "a better verdict", measure: (attempt) => VERDICT_ORDER.indexOf(standingVerdict(attempt)) },
  {
    lead: "fewer failing checks",
    measure: ({ proof }) =>
      proof.checks.filter(({ result }) => ["failed", "timedOut"].includes(result)).length,
  },
  { lead: "tests that fail without the change", measure: ({ proof }) => (proof.reproduces ? 0 : 1) },
  { lead: "more tests fixed", measure: ({ proof }) => -testCount(proof, "fixed") },
  { lead: "fewer flags", measure: ({ proof }) => proof.flagCount },
  {
    lead: "fewer flaky checks",
    measure: ({ proof }) =>
      proof.checks.filter(({ result, tests }) => result === "flaky" || tests.flaky.count > 0).length,
  },
  {
    lead: "a smaller change",
    measure: ({ proof }) =>
      proof.files.reduce((sum, file) => sum + (file.added ?? 0) + (file.removed ?? 0), 0),
  },
  { lead: "a lower cost", measure: ({ task }) => task.usage.usd ?? Number.POSITIVE_INFINITY },
];

/** Attempts without a verdict tie, so that they do not trade places with every cent that they spend. */
function decidingCriterion(one: Attempt, other: Attempt): Criterion | undefined {
  if (!standingVerdict(one) && !standingVerdict(other)) return undefined;
  return CRITERIA.find(({ measure }) => measure(one) !== measure(other));
}

/** Best first, by the first criterion in which two differ. Ties go by number. */
export function rankAttempts(attempts: readonly Attempt[]): Attempt[] {
  return attempts.toSorted((one, other) => {
    const criterion = decidingCriterion(one, other);
    return criterion
      ? Math.sign(criterion.measure(one) - criterion.measure(other))
      : one.number - other.number;
  });
}

/** What puts an attempt ahead of one that is ranked below it. Null for a tie. */
export function leadOver(better: Attempt, worse: Attempt): string | null {
  return decidingCriterion(better, worse)?.lead ?? null;
}
