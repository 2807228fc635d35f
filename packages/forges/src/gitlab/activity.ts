import type { Happening, Thread } from "../contract.ts";
import type { ActivityDriver } from "../driver.ts";
import { orNull } from "../errors.ts";
import { commented, reviewSubmitted } from "../happenings.ts";
import { type Clock, earlier, isSince } from "../time.ts";
import { asReview, type Burst, settledBursts } from "./bursts.ts";
import { readCi } from "./ci.ts";
import type { GitLabClient } from "./client.ts";
import { type Note, noteUrl, readNotes, toComment } from "./notes.ts";

/** A review's key is its first note, which may be older than the time that is asked for. */
const LONGEST_BURST_MS = 10 * 60_000;

export function gitlabActivity(client: GitLabClient, clock: Clock): ActivityDriver {
  const burstsSince = async (thread: Thread, since: Date): Promise<Burst[]> => {
    const bursts = await settledBursts(
      () => readNotes(client, thread, earlier(since, LONGEST_BURST_MS)),
      clock,
    );
    return bursts.filter(({ endMs }) => endMs >= since.getTime());
  };
  const plainNotes = async (thread: Thread, since: Date): Promise<Note[]> => {
    if (thread.kind === "issue") return readNotes(client, thread, since);
    return (await burstsSince(thread, since)).flatMap((burst) => (asReview(burst) ? [] : burst.notes));
  };

  return {
    async commentsSince(since, changed) {
      const happenings: Happening[] = [];
      for (const thread of changed)
        for (const note of (await orNull(plainNotes(thread, since), "notFound")) ?? [])
          if (!note.system && isSince(note.created_at, since))
            happenings.push(...commented(thread, toComment(client.webUrl, thread, note)));
      return happenings;
    },
    async reviewsSince(number, since) {
      const thread: Thread = { kind: "pullRequest", number };
      return (await burstsSince(thread, since))
        .map(asReview)
        .filter((review) => review !== null)
        .map((review) =>
          reviewSubmitted(number, { ...review, url: noteUrl(client.webUrl, thread, review.id) }),
        );
    },
    ci: (pullRequest) => readCi(client, pullRequest),
  };
}
