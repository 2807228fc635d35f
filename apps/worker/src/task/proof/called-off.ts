import type { Pause } from "@nightjar/agent";

/** Stops a delivery before its push. Without a `pause`, the log says what to do next. */
export class CalledOff extends Error {
  readonly pause: Pause | null;

  constructor(pause: Pause | null = null) {
    super("The push was called off.");
    this.pause = pause;
  }
}
