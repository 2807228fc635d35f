import { expect, test } from "vitest";
import { asReview, settledBursts } from "../src/gitlab/bursts.ts";
import type { Note } from "../src/gitlab/notes.ts";

const position = { old_path: "a.js", new_path: "a.js", new_line: 1 };

function noteAt(ms: number, fields: Partial<Note> = {}): Note {
  return {
    id: ms,
    body: `At ${ms}`,
    author: "writer",
    created_at: new Date(ms).toISOString(),
    system: false,
    ...fields,
  };
}

/** Reads from `startMs` on, while the notes are still being written. */
async function reviewsFrom(startMs: number, notes: Note[]): Promise<ReturnType<typeof asReview>[]> {
  let nowMs = startMs;
  const clock = {
    now: () => new Date(nowMs - (nowMs % 1000)),
    async wait(ms: number) {
      nowMs += ms;
    },
  };
  return (await settledBursts(async () => notes.filter(({ id }) => id <= nowMs), clock)).map(asReview);
}

test("each note's webhook gives the same whole review, however early it comes", async () => {
  const notes = [
    noteAt(1000, { position }),
    noteAt(2500, { position }),
    noteAt(4000),
    noteAt(4200, { system: true, body: "requested changes" }),
  ];
  const comments = ["At 1000", "At 2500"].map((text) => ({ path: "a.js", line: 1, side: "new", text }));
  for (const { id } of notes)
    expect(await reviewsFrom(id, notes)).toEqual([
      { id: 1000, state: "changesRequested", body: "At 4000", comments, actor: "writer" },
    ]);
});

test("a review that is still being written is never given in part", async () => {
  const notes = Array.from({ length: 20 }, (_, index) => noteAt(index * 2000, { position }));
  expect(await reviewsFrom(0, notes)).toEqual([]);
  expect((await reviewsFrom(38_000, notes))[0]?.comments).toHaveLength(20);
});

test("another author's note, or a later one, is no part of a review", async () => {
  const notes = [
    noteAt(0, { position }),
    noteAt(500, { author: "stranger" }),
    noteAt(900, { position }),
    noteAt(9000),
  ];
  expect(await reviewsFrom(60_000, notes)).toMatchObject([{ body: "", comments: [{}, {}] }, null, null]);
});
