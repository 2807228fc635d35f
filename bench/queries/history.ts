import type { TaskStatus, Verdict } from "@nightjar/protocol";
import { DAY_MS, type Dice, idAt, MODELS, type Named, type Team } from "./company.ts";
import { makePrompt } from "./prompts.ts";

export const EVENTS_PER_TASK = 50;
export const YEAR_MS = 365 * DAY_MS;

const LEAST_EVENTS = 12;
const BATCH_TASKS = 30;
/** About two tasks in five are in a batch. */
const BATCH_CHANCE = 0.02;
/** Of the newest tasks, this share has not ended. */
const OPEN_SHARE = 0.004;

export interface PlannedTask {
  id: string;
  atMs: number;
  team: Team;
  repo: Named;
  person: Named;
  batch: (Named & { position: number; isOpen: boolean }) | null;
  title: string;
  prompt: string;
  model: string;
  status: TaskStatus;
  verdict: Verdict | null;
  pullRequest: "open" | "merged" | "closed" | null;
  events: number;
  runMs: number;
  usd: number;
  approvals: number;
}

/** A long tail, which adds up to exactly the mean. */
function eventCounts(dice: Dice, tasks: number): number[] {
  const weights = Array.from({ length: tasks }, () => (-Math.log(dice.next())) ** 1.5);
  const scale = (tasks * (EVENTS_PER_TASK - LEAST_EVENTS)) / weights.reduce((sum, weight) => sum + weight, 0);
  let reached = 0;
  return weights.map((weight) => {
    const before = Math.round(reached);
    reached += weight * scale;
    return LEAST_EVENTS + Math.round(reached) - before;
  });
}

function outcomeOf(
  dice: Dice,
  model: string,
  isOpen: boolean,
): Pick<PlannedTask, "status" | "verdict" | "pullRequest"> {
  const status = isOpen
    ? dice.weighted({ queued: 55, waiting: 35, running: 10 })
    : dice.weighted({ finished: 89, failed: 7, cancelled: 4 });
  if (status !== "finished") return { status, verdict: null, pullRequest: null };
  const failing = 5 + 14 * MODELS.indexOf(model);
  const verdict = dice.weighted({
    verified: 65,
    noNewFailures: 5,
    review: 8,
    failing,
    unchecked: 3,
    noChange: 9,
  });
  const merged = verdict === "verified" ? 85 : 20;
  const pullRequest = verdict === "noChange" ? null : dice.weighted({ merged, closed: 14, open: 4 });
  return { status, verdict, pullRequest };
}

/** A year of tasks, oldest first. Use grows through the year, and the usual model changes near its end. */
export function* planHistory(
  dice: Dice,
  teams: Team[],
  tasks: number,
  endMs: number,
): Generator<PlannedTask> {
  let previous: PlannedTask | undefined;
  for (const [number, events] of eventCounts(dice, tasks).entries()) {
    const share = (number + 1) / tasks;
    const atMs = Math.round(endMs - YEAR_MS * (1 - share ** 0.7));
    const isOpen = share > 1 - OPEN_SHARE;
    const going = previous?.batch && previous.batch.position + 1 < BATCH_TASKS ? previous : undefined;
    const team = going?.team ?? dice.skewed(teams);
    const usual = MODELS[share > 0.95 ? 1 : 0] as string;
    const model = going?.model ?? (dice.next() < 0.6 ? usual : dice.skewed(MODELS));
    const opensBatch = !going && dice.next() < BATCH_CHANCE;
    const batchIsOpen = (number + BATCH_TASKS) / tasks > 1 - OPEN_SHARE;
    const fresh = opensBatch
      ? { id: idAt(atMs), name: `Batch ${number}`, position: 0, isOpen: batchIsOpen }
      : null;
    const outcome = outcomeOf(dice, model, isOpen);
    const hasRun = outcome.status !== "queued";
    previous = {
      ...{ id: idAt(atMs), atMs, team, model, events, ...outcome },
      ...makePrompt(dice, number, share < 0.37),
      repo: dice.skewed(team.repos),
      person: going?.person ?? dice.skewed(team.people),
      batch: going?.batch ? { ...going.batch, position: going.batch.position + 1 } : fresh,
      runMs: hasRun ? events * (10_000 + dice.below(20_000)) : 0,
      usd: hasRun ? (events * 0.02) / (1 + MODELS.indexOf(model)) : 0,
      approvals: hasRun ? Math.floor(dice.next() ** 2 * 3) + (outcome.status === "waiting" ? 1 : 0) : 0,
    };
    yield previous;
  }
}
