import { Random } from "./random.ts";

/** Points in a task's work that are seen from outside, and at which it can be held. */
export type Moment = "streaming" | "calling" | "effect" | "pushing" | "pushed";

const ANY: Moment[] = ["streaming", "calling", "effect", "pushing", "pushed"];

/** The moments at which each kind of fault can strike. Its first strike is at the first of them. */
const MOMENTS = {
  killWorker: ["effect", ...ANY],
  freezeWorker: ["calling", ...ANY],
  stopWorker: ["calling", ...ANY],
  killApi: ANY,
  killSandbox: ["calling", "streaming", "effect"],
  wipeRedis: ANY,
  restartPostgres: ["pushed", ...ANY],
  cutStream: ["streaming"],
} satisfies Record<string, Moment[]>;

export type FaultKind = keyof typeof MOMENTS;
export const FAULT_KINDS = Object.keys(MOMENTS) as FaultKind[];

export interface Fault {
  kind: FaultKind;
  /** It strikes the first task from this number on that reaches the moment. */
  fromTask: number;
  moment: Moment;
  /** How many such moments go by first. */
  passes: number;
  /** With 0 the task is held at the moment. Otherwise it goes on, and is struck in whatever it does next. */
  delayMs: number;
  /** Picks among a fault's forms, such as the length of a freeze. */
  variant: number;
}

const TASKS_PER_ROUND = 16;
/** The tasks after this share are there for faults that missed. */
const STRUCK_SHARE = 0.9;
const LONGEST_DELAY_MS = 600;

/** In rounds, each with every kind of fault once. */
export function scheduleFaults(seed: number, tasks: number): Fault[] {
  const random = new Random(`${seed} faults`);
  const rounds = Math.ceil(tasks / TASKS_PER_ROUND);
  const span = Math.min(tasks * STRUCK_SHARE, tasks - 3);
  const kinds = Array.from({ length: rounds }, () => random.shuffled(FAULT_KINDS)).flat();
  return kinds.map((kind, index) => {
    const round = Math.floor(index / FAULT_KINDS.length);
    const moment = round === 0 ? (MOMENTS[kind][0] as Moment) : random.pick<Moment>(MOMENTS[kind]);
    const isHeld = round === 0 || kind === "cutStream" || random.below(2) === 0;
    return {
      kind,
      moment,
      fromTask: 1 + Math.floor((index / kinds.length) * span),
      passes: moment === "streaming" ? random.below(6) : 0,
      delayMs: isHeld ? 0 : 1 + random.below(LONGEST_DELAY_MS),
      variant: round,
    };
  });
}
