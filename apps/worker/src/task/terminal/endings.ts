import type { Pause } from "@nightjar/agent";
import { type EventData, TERMINAL_LIMITS } from "@nightjar/protocol";
import type { Journal } from "../journal.ts";

export type Ending = Pick<EventData<"terminal.closed">, "cause" | "message">;

/** By the steady clock. */
export interface Times {
  startedMs: number;
  /** A key, or output. */
  activeMs: number;
  /** Any word from a page. */
  heardMs: number;
}

export const LOST: Ending = {
  cause: "lost",
  message:
    "The terminal ended, since its worker or its sandbox stopped. Edits since the last checkpoint are lost.",
};

export function reachedLimit({ startedMs, activeMs, heardMs }: Times, nowMs: number): Ending | null {
  const { awaySeconds, idleMinutes, totalMinutes } = TERMINAL_LIMITS;
  if (nowMs - heardMs >= awaySeconds * 1000)
    return {
      cause: "away",
      message: `The terminal was closed, since no page had shown it for ${awaySeconds} seconds.`,
    };
  if (nowMs - activeMs >= idleMinutes * 60_000)
    return { cause: "idle", message: `The terminal was closed after ${idleMinutes} idle minutes.` };
  if (nowMs - startedMs >= totalMinutes * 60_000)
    return {
      cause: "timeLimit",
      message: `The terminal was closed at its limit of ${totalMinutes} minutes.`,
    };
  return null;
}

export async function closeTerminal(journal: Journal, ending: Ending): Promise<void> {
  const { open } = journal.state.takeOver;
  if (!open) return;
  const { id: terminalId, by, paths } = open;
  await journal.append([{ type: "terminal.closed", data: { terminalId, by, ...ending, paths } }]);
}

/** A pause that was met on the way to a terminal closes it. A task that had ended is left as it was. */
export async function withoutTerminal(journal: Journal, pause: Pause, decidedAtSeq: number): Promise<Pause> {
  const { takeOver } = journal.state;
  if (takeOver.open && takeOver.open.seq > decidedAtSeq) return pause;
  const reason = pause.findLast((event) => event.type === "status.changed")?.data.reason;
  await closeTerminal(journal, {
    cause: "failed",
    message: `The terminal has no sandbox. ${reason?.message}`,
  });
  return takeOver.rest ?? pause;
}
