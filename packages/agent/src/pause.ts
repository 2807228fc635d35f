import type { NewEvent } from "@nightjar/protocol";

/** The events with which a worker lets go of a task. The last one sets its status. */
export type Pause = NewEvent[];

type WaitCode =
  | "approval"
  | "maxSteps"
  | "maxMinutes"
  | "maxUsd"
  | "rateLimit"
  | "modelUnavailable"
  | "repoUnreachable"
  | "delivery"
  | "diskLimit"
  | "rewound";
type FailureCode =
  | "setup"
  | "image"
  | "service"
  | "repo"
  | "baseGone"
  | "patchRefused"
  | "settings"
  | "model"
  | "contextTooSmall"
  | "repeating"
  | "refused"
  | "sandbox"
  | "internal";

/** A wait this long gives up the task's slot. A shorter one is slept through. */
export const PARK_AFTER_MS = 20_000;

export function waitFor(code: WaitCode, message: string, resumeAt?: string, cause?: string): Pause {
  return [
    { type: "status.changed", data: { status: "waiting", reason: { code, message, cause }, resumeAt } },
  ];
}

export function failWith(code: FailureCode, message: string, cause?: string): Pause {
  return [{ type: "status.changed", data: { status: "failed", reason: { code, message, cause } } }];
}
