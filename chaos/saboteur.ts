import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Strike } from "./faults.ts";
import { FAULT_KINDS, type Fault, type Moment } from "./schedule.ts";

export interface Landed extends Fault {
  taskNumber: number;
  tasksHit: number;
}

interface Options {
  schedule: Fault[];
  strike(fault: Fault, taskNumber: number): Promise<Strike | null>;
  onLanded(landed: Landed): void;
}

/** Works through a schedule as tasks reach their moments. A fault that misses waits for the next one. */
export class Saboteur {
  readonly landed: Landed[] = [];
  readonly #options: Options;
  readonly #armed: Fault[];
  readonly #inTurn = pLimit(1);
  readonly #underWay: Promise<unknown>[] = [];

  constructor(options: Options) {
    this.#options = options;
    this.#armed = structuredClone(options.schedule);
  }

  get hasLandedEveryKind(): boolean {
    return FAULT_KINDS.every((kind) => this.landed.some((fault) => fault.kind === kind));
  }

  /** The fault that is due now, to be passed to `inflict`. */
  take(moment: Moment, taskNumber: number): Fault | undefined {
    const index = this.#armed.findIndex(
      (fault) => fault.moment === moment && fault.fromTask <= taskNumber && fault.passes-- <= 0,
    );
    return index < 0 ? undefined : this.#armed.splice(index, 1)[0];
  }

  /** Resolves when the task may go on. */
  async inflict(fault: Fault, taskNumber: number): Promise<void> {
    const striking = sleep(fault.delayMs).then(() => this.#inTurn(() => this.#strike(fault, taskNumber)));
    this.#underWay.push(striking);
    if (fault.delayMs === 0) await striking;
  }

  /** Strikes no more, and resolves once all is mended. */
  async finish(): Promise<void> {
    while (this.#underWay.length > 0) await this.#underWay.shift();
    this.#armed.length = 0;
  }

  async #strike(fault: Fault, taskNumber: number): Promise<void> {
    // Aiming fails while Postgres or Redis is down.
    const strike = await this.#options.strike(fault, taskNumber).catch(() => null);
    if (!strike) return void this.#armed.unshift(fault);
    const landed = { ...fault, taskNumber, tasksHit: strike.tasksHit };
    this.landed.push(landed);
    this.#options.onLanded(landed);
    const mending = Promise.resolve(strike.mend?.());
    // Its failure is thrown by `finish`.
    mending.catch(() => {});
    this.#underWay.push(mending);
  }
}
