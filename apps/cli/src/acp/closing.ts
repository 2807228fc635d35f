import { branchVerdict, type Task, VERDICT_WORDS } from "@nightjar/protocol";
import type { Server } from "../client/server.ts";
import { pageOf, shortId } from "../client/words.ts";
import { fenced } from "./content.ts";

async function outcomeOf({ client }: Server, task: Task): Promise<string> {
  const { id, status, reason } = task;
  const verdict = branchVerdict(task);
  if (status === "failed")
    return `**Failed.** A message goes on from here.\n\n${fenced(reason?.message ?? "")}`;
  if (status === "cancelled") return `**Cancelled.** The work so far is kept, and a message goes on from it.`;
  if (status !== "finished" || !verdict) return "**The task waits.** Its page says how to go on.";
  if (verdict === "noChange") return `**${VERDICT_WORDS[verdict]}.**`;
  return `**${VERDICT_WORDS[verdict] ?? verdict}.** ${(await client.getProof(id)).headline}`;
}

/** What the service itself found, which ends each turn. */
export async function closingMessage(server: Server, task: Task): Promise<string> {
  const { id, commit, branch, held, pullRequest } = task;
  const facts = [
    commit &&
      `Branch: \`${branch}\`. Your files are unchanged until you run \`nightjar checkout ${shortId(id)}\`.`,
    held && "The latest commit was not pushed.",
    pullRequest && `Pull request: <${pullRequest.url}>${pullRequest.draft ? " (a draft)" : ""}`,
    `Task: <${pageOf(server, task)}>`,
  ];
  const list = facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join("\n");
  return `---\n\n${await outcomeOf(server, task)}\n\n${list}`;
}
