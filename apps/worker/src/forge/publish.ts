import type { SavedPullRequest } from "@nightjar/forges";
import { defuse } from "@nightjar/forges/text";
import { isReady, type Task } from "@nightjar/protocol";
import { shownOf } from "@nightjar/store";
import { pullRequestBody } from "./body.ts";
import { type ForgeContext, taskUrl } from "./context.ts";

/** Writes the task's pull request from its proof. Without `draft`, the verdict decides that. */
export async function publish(context: ForgeContext, task: Task, draft?: boolean): Promise<SavedPullRequest> {
  const { store, settings, connection, forge } = context;
  const link = await store.forgeLinks.ofTask(connection, task.id);
  const proof = { ...(await store.proofs.get(task.id, "pushed")), movedTo: task.movedTo };
  const saved = await forge.savePullRequest({
    branch: task.branch,
    base: (await store.batchRunner.currentBase(task)) ?? "",
    number: link?.pullRequest ?? undefined,
    title: defuse.title(task.title),
    body: pullRequestBody(proof, {
      issue: link?.issue ?? null,
      taskUrl: taskUrl(settings, task.id),
      maxChars: forge.maxBodyChars,
    }),
    draft: draft ?? !(proof.pushed && isReady(proof.verdict)),
  });
  await store.forgeLinks.save(connection, task.id, { pullRequest: saved.number, shown: shownOf(task) });
  // Its key makes this happen once for a pull request.
  if (connection.triggers === "webhook")
    await store.forgeJobs.add(connection, {
      key: `${saved.number}`,
      work: { kind: "ci", pullRequest: saved.number },
    });
  return saved;
}
