import { nextStep, type Pause } from "@nightjar/agent";
import type { RunContext } from "../context.ts";

/** Stops a delivery before its push. Without a `pause`, the log says what to do next. */
export class CalledOff extends Error {
  readonly pause: Pause | null;

  constructor(pause: Pause | null = null) {
    super("The push was called off.");
    this.pause = pause;
  }
}

/** Once the log calls for something else, as after a message, the commit will not be the turn's last. */
export function requireWanted({ journal, signal }: RunContext): void {
  signal.throwIfAborted();
  if (nextStep(journal.state, journal.ledger).kind !== "done") throw new CalledOff();
}
