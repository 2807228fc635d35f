import type { BatchTaskRequest } from "@nightjar/protocol";
import { newIdempotencyKey } from "@nightjar/sdk";
import { z } from "zod";

/** A task in the preview. It names the one that it comes after by key, since places shift as rows are removed. */
const DraftTask = z.object({
  key: z.string(),
  repoId: z.string(),
  prompt: z.string(),
  issue: z.number().optional(),
  issueTitle: z.string().optional(),
  afterKey: z.string(),
  baseBranch: z.string(),
  model: z.string(),
  maxUsd: z.string(),
});
export type DraftTask = z.infer<typeof DraftTask>;

export type NewTask = BatchTaskRequest & { issueTitle?: string };

export function toDrafts(tasks: NewTask[]): DraftTask[] {
  const prefix = newIdempotencyKey();
  return tasks.map(({ prompt = "", after, baseBranch = "", model = "", maxUsd = "", ...task }, index) => ({
    ...{ ...task, prompt, baseBranch, model, maxUsd: String(maxUsd) },
    key: `${prefix}:${index}`,
    afterKey: after === undefined ? "" : `${prefix}:${after}`,
  }));
}

/** An issue that was picked before is not added again. */
export function withAdded(drafts: DraftTask[], tasks: NewTask[]): DraftTask[] {
  const isPickedAgain = ({ repoId, issue, issueTitle }: NewTask): boolean =>
    issueTitle !== undefined && drafts.some((each) => each.repoId === repoId && each.issue === issue);
  return [...drafts, ...toDrafts(tasks.filter((task) => !isPickedAgain(task)))];
}

export function toRequests(drafts: DraftTask[]): BatchTaskRequest[] {
  return drafts.map(({ repoId, prompt, issue, afterKey, baseBranch, model, maxUsd }) => ({
    repoId,
    issue,
    prompt: prompt.trim() || undefined,
    after: afterKey ? drafts.findIndex(({ key }) => key === afterKey) : undefined,
    baseBranch: baseBranch.trim() || undefined,
    model: model || undefined,
    maxUsd: maxUsd ? Number(maxUsd) : undefined,
  }));
}

/** What came after it now comes after whatever it came after. */
export function without(drafts: DraftTask[], removed: DraftTask): DraftTask[] {
  return drafts
    .filter(({ key }) => key !== removed.key)
    .map((each) =>
      each.afterKey === removed.key
        ? { ...each, afterKey: removed.afterKey === each.key ? "" : removed.afterKey }
        : each,
    );
}

export function parseDrafts(text: string): DraftTask[] {
  try {
    return z.array(DraftTask).parse(JSON.parse(text));
  } catch {
    return [];
  }
}
