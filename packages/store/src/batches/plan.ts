import { type Reason, waitsForBatch } from "@nightjar/protocol";
import { waitOf } from "./dependencies.ts";
import type { Member } from "./members.ts";
import { type Allowance, stopFor } from "./stop.ts";

/** Under a budget, how many run at once until one has finished and shown what a task costs. */
const FIRST_WAVE = 4;
/** A task that is queued for one of these says nothing of the room for another repo's. */
const REPO_CODES = ["repoBusy", "tooLarge"];
/** What made a started task wait for one of these would stop a new one too. */
const SHARED_CODES = ["rateLimit", "modelUnavailable", "budget"];
const STOP_CODES = ["batchBudget", "batchDeadline"];

export const ITS_TURN: Reason = { code: "notStarted", message: "It waits for its turn in the batch." };
export const NEXT_TURN: Reason = { code: "notStarted", message: "It goes on in its turn in the batch." };
export const START_TIME: Reason = { code: "notStarted", message: "It waits for the batch's start time." };
const AT_CAP: Reason = {
  code: "notStarted",
  message: "The batch is at its cap on work to review. Merge or close some, or raise the cap.",
};

export interface Situation extends Allowance {
  startAt: Date;
  maxToReview: number | null;
  maxRunning: number | null;
  /** On all workers together. */
  freeSlots: number;
  members: Member[];
}

export interface Plan {
  /** The tasks to queue. */
  go: Member[];
  /** The tasks that go on waiting for the batch, with why. */
  keep: Map<Member, Reason>;
  /** Whether a task runs, or could soon start unaided. */
  isLive: boolean;
}

function hasCode({ reason }: Member, codes: string[]): boolean {
  return codes.includes(reason?.code ?? "");
}

/** One that is under way counts, since it may yet open a pull request. */
function takesPlace({ hold, pullRequest }: Member): boolean {
  return hold === null && (pullRequest?.state ?? "open") === "open";
}

function goesOnByItself({ status, resumeAt }: Member): boolean {
  return status === "waiting" && resumeAt !== null;
}

/** One that no worker is large enough for is queued, and still goes nowhere until someone acts. */
function withoutTooLarge(members: Member[]): Member[] {
  return members.filter((each) => !hasCode(each, ["tooLarge"]));
}

/** Whether the budget is likely to see this task through, besides those under way. */
function affords({ maxUsd, spentUsd, members }: Situation, underWay: Member[], member: Member): boolean {
  if (maxUsd === null || underWay.length === 0) return true;
  const finished = members.filter(({ status }) => status === "finished");
  if (finished.length === 0) return underWay.length < FIRST_WAVE;
  const typicalUsd = finished.reduce((sum, each) => sum + each.spentUsd, 0) / finished.length;
  const owedUsd = [...underWay, member].reduce(
    (sum, each) => sum + Math.max(0, typicalUsd - each.spentUsd),
    0,
  );
  return spentUsd + owedUsd <= maxUsd;
}

/** One task stays in the queue even when no slot is free, so that a slot which frees is taken at once. */
function hasRoom(situation: Situation, underWay: Member[], member: Member): boolean {
  const working = withoutTooLarge(underWay);
  const queued = underWay.filter(({ status }) => status !== "running");
  const stuck = queued.filter((each) => hasCode(each, REPO_CODES));
  return (
    working.length < (situation.maxRunning ?? Number.POSITIVE_INFINITY) &&
    queued.length - stuck.length < Math.max(1, situation.freeSlots) &&
    !stuck.some((each) => each.repoId === member.repoId) &&
    affords(situation, working, member)
  );
}

/** What keeps a task back, whatever the others do meanwhile. */
function obstacleOf(member: Member, situation: Situation): Reason | null {
  // It may need no further call. If it does, the worker stops it.
  if (member.started) return hasCode(member, STOP_CODES) ? stopFor(situation, member.turn) : null;
  const wait = waitOf(member, situation.members);
  const dependency = wait && { code: "dependency", message: wait.message };
  if (wait?.needsPerson) return dependency;
  return (
    stopFor(situation, member.turn) ?? dependency ?? (situation.startAt > situation.now ? START_TIME : null)
  );
}

/** Which of a batch's tasks may go now. Those that have started come first. */
export function planFor(situation: Situation): Plan {
  const { members, maxToReview } = situation;
  const go: Member[] = [];
  const keep = new Map<Member, Reason>();
  const underWay = members.filter(({ status }) => status === "queued" || status === "running");
  // These have their place under the cap.
  for (const member of members.filter((each) => each.hold === null && waitsForBatch(each))) {
    const obstacle = obstacleOf(member, situation);
    if (obstacle || !hasRoom(situation, [...underWay, ...go], member))
      keep.set(member, obstacle ?? NEXT_TURN);
    else go.push(member);
  }

  const paused = members.filter(goesOnByItself);
  const isStalled = paused.some((each) => hasCode(each, SHARED_CODES));
  const freePlaces = (maxToReview ?? Number.POSITIVE_INFINITY) - members.filter(takesPlace).length;
  const mostToGo = go.length + freePlaces;
  const held = members.filter(({ hold, status }) => hold !== null && status === "waiting");
  for (const member of held.toSorted((one, other) => Number(other.started) - Number(one.started))) {
    const obstacle = obstacleOf(member, situation) ?? (go.length >= mostToGo ? AT_CAP : null);
    if (obstacle || isStalled || !hasRoom(situation, [...underWay, ...go], member))
      keep.set(member, obstacle ?? ITS_TURN);
    else go.push(member);
  }

  // A team's or a person's budget may not come back for weeks.
  const isLive =
    withoutTooLarge(underWay).length + go.length > 0 ||
    paused.some((each) => !hasCode(each, ["budget"])) ||
    [...keep.values()].includes(START_TIME);
  return { go, keep, isLive };
}
