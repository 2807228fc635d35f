import { stepEnd, type TaskEvent } from "@nightjar/protocol";
import type { Entry } from "./entries.ts";

/** Somewhere that a task can be rewound to. */
export interface Place {
  seq: number;
  /** Such as "step 3". */
  name: string;
}

/** The steps and messages that still count, in order. */
export function placesIn(entries: readonly Entry[]): Place[] {
  let messages = 0;
  return entries.flatMap((entry) => {
    const { seq } = entry;
    if (entry.rewound) return [];
    if (entry.kind === "step") return { seq, name: `step ${entry.number}` };
    if (entry.kind !== "message") return [];
    messages += 1;
    return { seq, name: messages === 1 ? "the prompt" : `message ${messages}` };
  });
}

/**
 * Where to go back to when the context cannot fit: to before the longest follow-up, since messages are never
 * compacted, or else to before the last step. No rewind drops the prompt.
 */
export function placeWithRoom(entries: readonly Entry[], events: readonly TaskEvent[]): Place | undefined {
  const places = placesIn(entries);
  const [, ...followUps] = entries.flatMap((entry) =>
    entry.kind === "message" && !entry.rewound ? entry : [],
  );
  const dropped = followUps.toSorted((a, b) => a.text.length - b.text.length).at(-1) ?? places.at(-1);
  const droppedSeq = dropped?.seq ?? 0;
  // A message that was sent during a step would stay with that step.
  return places.findLast(({ seq }) => seq < droppedSeq && stepEnd(events, seq) < droppedSeq);
}
