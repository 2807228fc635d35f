import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type TaskEvent, withoutRewound } from "../src/index.ts";

const ENVELOPE = { at: "2026-01-01T00:00:00.000Z", agentId: "root", turn: 1, version: 1 };
const by = { id: null, name: "Admin" };

test("after any rewinds, the messages that count are those that counted at the target, and the later ones", () => {
  fc.assert(
    fc.property(fc.array(fc.option(fc.nat(), { freq: 2 }), { maxLength: 30 }), (moves) => {
      const events: TaskEvent[] = [];
      const countedAt: number[][] = [[]];
      for (const [index, target] of moves.entries()) {
        const seq = index + 1;
        const toSeq = target === null ? null : target % seq;
        events.push(
          toSeq === null
            ? { ...ENVELOPE, seq, type: "message.sent", data: { text: "", by } }
            : { ...ENVELOPE, seq, type: "task.rewound", data: { toSeq, irreversible: [], by } },
        );
        countedAt.push(toSeq === null ? [...(countedAt[index] ?? []), seq] : (countedAt[toSeq] ?? []));
      }
      const messages = withoutRewound(events).filter(({ type }) => type === "message.sent");
      expect(messages.map(({ seq }) => seq)).toEqual(countedAt.at(-1));
    }),
    { seed: 3, numRuns: 300 },
  );
});
