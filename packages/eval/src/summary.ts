import { isDeepStrictEqual } from "node:util";
import { type Attempt, openSlots, type Plan, type Run } from "./run-folder.ts";
import { type Estimate, mean, meanOf, rateChangeOf, rateOf, signFlipP } from "./statistics.ts";

/** Shared out among the models that are compared, so that trying more of them raises no more false alarms. */
const SIGNIFICANCE = 0.05;

const MEASURES = {
  solved: ({ outcome }: Attempt): number => Number(outcome === "solved"),
  usd: ({ usage }: Attempt): number => usage.usd ?? Number.NaN,
  tokens: ({ usage }: Attempt): number =>
    usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens + usage.outputTokens,
  steps: ({ steps }: Attempt): number => steps,
};
export type Measure = keyof typeof MEASURES;

/** For one attempt. A figure is null with no task to go by, and the cost also when a call had no price. */
export type Figures = Record<Measure, Estimate | null>;

export interface Comparison {
  /** The earlier run's. */
  model: string;
  /** Those that are the same in both runs, and have a result in both. */
  tasks: number;
  lost: string[];
  gained: string[];
  before: Figures;
  change: Figures;
  p: number;
  finding: "worse" | "better" | "unclear";
  /** What else is not the same in the two runs. */
  differences: string[];
}

export interface ModelSummary {
  model: string;
  tasks: number;
  attempts: number;
  solved: number;
  figures: Figures;
  /** How many attempts failed, by cause. */
  failures: Record<string, number>;
  errors: Attempt[];
  comparison: Comparison | null;
}

export interface Summary {
  models: ModelSummary[];
  /** Attempts that met an error, or have not been made. */
  missing: number;
}

function resultsByTask({ attempts }: Run, model: string): Map<string, Attempt[]> {
  const results = attempts.filter((attempt) => attempt.model === model && attempt.outcome !== "error");
  return Map.groupBy(results, ({ task }) => task);
}

function figuresOf(
  valuesOf: (measure: Measure) => number[],
  ofRates: (rates: number[]) => Estimate,
): Figures {
  const figure = (measure: Measure, estimate = meanOf): Estimate | null => {
    const values = valuesOf(measure);
    return values.length === 0 || values.some(Number.isNaN) ? null : estimate(values);
  };
  return {
    solved: figure("solved", ofRates),
    usd: figure("usd"),
    tokens: figure("tokens"),
    steps: figure("steps"),
  };
}

function average(attempts: Attempt[] | undefined, measure: Measure): number {
  return mean((attempts ?? []).map(MEASURES[measure]));
}

/** The same model if the earlier run has it, or else its only one. */
function counterpartOf(model: string, { models }: Plan): string | undefined {
  return models.length === 1 ? models[0] : models.find((other) => other === model);
}

/** Throws if the runs could not be compared, which is best known before anything is spent. */
export function requireComparable(plan: Plan, earlier: Plan): void {
  const alone = plan.models.find((model) => !counterpartOf(model, earlier));
  if (alone) throw new Error(`The earlier run has several models, and ${alone} is not among them.`);
  if (!Object.entries(plan.tasks).some(([id, fingerprint]) => earlier.tasks[id] === fingerprint))
    throw new Error(
      "The earlier run has none of these tasks as they are now, so there is nothing to compare.",
    );
}

function differencesOf(run: Run, earlier: Run): string[] {
  const prompts = ({ attempts }: Run): Set<string> =>
    new Set(attempts.flatMap(({ promptHash }) => promptHash ?? []));
  const pairs = {
    "the version": [run.version, earlier.version],
    "the system prompt or tools": [prompts(run), prompts(earlier)],
    "the instructions": [run.instructions, earlier.instructions],
    "the limits": [run.limits, earlier.limits],
  };
  return Object.entries(pairs).flatMap(([name, [now, then]]) => (isDeepStrictEqual(now, then) ? [] : name));
}

function compare(run: Run, model: string, earlier: Run): Comparison {
  const counterpart = counterpartOf(model, earlier) ?? model;
  const [now, then] = [resultsByTask(run, model), resultsByTask(earlier, counterpart)];
  const paired = [...now.keys()].filter((id) => then.has(id) && run.tasks[id] === earlier.tasks[id]).sort();
  const changeIn = (id: string, measure: Measure): number =>
    average(now.get(id), measure) - average(then.get(id), measure);
  const changes = paired.map((id) => changeIn(id, "solved"));
  const p = signFlipP(changes);
  const direction = mean(changes) < 0 ? "worse" : "better";
  return {
    model: counterpart,
    tasks: paired.length,
    lost: paired.filter((id) => changeIn(id, "solved") < 0),
    gained: paired.filter((id) => changeIn(id, "solved") > 0),
    before: figuresOf((measure) => paired.map((id) => average(then.get(id), measure)), rateOf),
    change: figuresOf((measure) => paired.map((id) => changeIn(id, measure)), rateChangeOf),
    p,
    finding: p < SIGNIFICANCE / run.models.length ? direction : "unclear",
    differences: differencesOf(run, earlier),
  };
}

export function summarise(run: Run, earlier: Run | null): Summary {
  if (earlier) requireComparable(run, earlier);
  const models = run.models.map((model): ModelSummary => {
    const byTask = [...resultsByTask(run, model).values()];
    const results = byTask.flat();
    const failed = results.filter(({ outcome }) => outcome === "failed");
    const causes = [...Map.groupBy(failed, ({ cause }) => cause)];
    return {
      model,
      tasks: byTask.length,
      attempts: results.length,
      solved: results.length - failed.length,
      figures: figuresOf((measure) => byTask.map((attempts) => average(attempts, measure)), rateOf),
      failures: Object.fromEntries(causes.map(([cause, attempts]) => [cause, attempts.length])),
      errors: run.attempts.filter((attempt) => attempt.model === model && attempt.outcome === "error"),
      comparison: earlier && compare(run, model, earlier),
    };
  });
  return { models, missing: openSlots(run).length };
}
