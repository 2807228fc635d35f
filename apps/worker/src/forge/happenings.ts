import { randomUUID } from "node:crypto";
import { type Happening, isOwnComment, type Watch } from "@nightjar/forges";
import { mentions } from "@nightjar/forges/text";
import type { NewForgeJob } from "@nightjar/store";
import type { ForgeContext } from "./context.ts";

export async function watchOf({ store, connection }: ForgeContext): Promise<Watch> {
  return { label: connection.label, pullRequests: await store.forgeLinks.unmergedPullRequests(connection) };
}

type Change = Extract<Happening, { type: "branchPushed" | "pullRequestClosed" | "pullRequestReopened" }>;

/** Whether it only tells how a pull request stands. */
export function isChange(happening: Happening): happening is Change {
  return ["branchPushed", "pullRequestClosed", "pullRequestReopened"].includes(happening.type);
}

/** Our own comments are known by their marker and not by their author, who may be a person that also reviews. */
export function asksForWork(happening: Happening, mention: string): boolean {
  switch (happening.type) {
    case "issueLabelled":
    case "ciFailed":
      return true;
    case "issueOpened":
    case "commented":
      return !isOwnComment(happening.text) && mentions(happening.text, mention);
    case "reviewSubmitted": {
      const { state, body, comments } = happening;
      // "Looks good" beside an approval asks for nothing.
      return comments.length > 0 || (state === "approved" ? mentions(body, mention) : body.trim() !== "");
    }
    case "branchPushed":
    case "pullRequestClosed":
    case "pullRequestReopened":
      return false;
  }
}

export async function jobsFor(
  { store, connection }: ForgeContext,
  found: Happening[],
): Promise<NewForgeJob[]> {
  const jobs: NewForgeJob[] = [];
  for (const happening of found) {
    if (asksForWork(happening, connection.mention))
      jobs.push({ key: happening.key, work: { kind: "happening", happening } });
    if (!isChange(happening)) continue;
    const link = await store.forgeLinks.ofThread(connection, {
      kind: "pullRequest",
      number: happening.pullRequest,
    });
    const pushed = happening.type === "branchPushed" ? happening.commit : undefined;
    // Not the happening's key: a pull request can be closed twice, and a refresh is safe to repeat.
    if (link) jobs.push({ key: randomUUID(), work: { kind: "refresh", taskId: link.taskId, pushed } });
  }
  return jobs;
}
