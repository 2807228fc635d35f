import type { EventData, NewEvent } from "../events.ts";
import type { Actor } from "../primitives.ts";

/** Gives a task that had ended its old status again. */
export function restoredTo(endedAs: EventData<"status.changed">): NewEvent[] {
  return [
    { type: "task.restored", data: {} },
    { type: "status.changed", data: endedAs },
  ];
}

export function cancelledTerminal({ name }: Actor): Pick<EventData<"terminal.closed">, "cause" | "message"> {
  return { cause: "cancelled", message: `The terminal was closed, since ${name} cancelled the task.` };
}
