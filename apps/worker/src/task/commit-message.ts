import { clipMiddle } from "@nightjar/agent";
import { defuse } from "@nightjar/forges/text";
import { type Actor, SERVICE_ACTOR } from "@nightjar/protocol";
import { titleFor } from "@nightjar/store";
import { type SecretSpellings, withoutValues } from "@nightjar/workspace";
import type { RunContext } from "./context.ts";

const BODY_CHARS = 4000;
/** The agent could otherwise write the trailers by which we know our commits. */
const LIKE_OUR_TRAILER = /^(?=Nightjar-)/gim;

function plain(text: string): string {
  return text.replace(/[\p{Cc}<>]/gu, " ").trim();
}

async function creditFor({ lease, store }: RunContext, { id, name, email }: Actor): Promise<string> {
  const address = id ? await lease.withRetries(() => store.accounts.emailOf(id)) : email;
  return address ? `Co-authored-by: ${plain(name)} <${plain(address)}>` : `Requested-by: ${plain(name)}`;
}

export async function commitMessage(
  run: RunContext,
  summary: string,
  secrets: SecretSpellings[],
): Promise<string> {
  const { journal, task } = run;
  // People read commit messages in terminals, where a control character is a command.
  const body = clipMiddle(summary, BODY_CHARS)
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .replace(LIKE_OUR_TRAILER, "> ");
  const usual = journal.state.takeOver.summary === null ? task.title : "Edit files in a terminal";
  // A person wrote the title, so the agent could not take a secret out of it.
  const title = titleFor(withoutValues(journal.work.request ?? usual, secrets));
  const requesters = [task.createdBy, ...journal.proof.requesters].filter(
    ({ id, name }) => id || name !== SERVICE_ACTOR.name,
  );
  const credits = new Set(await Promise.all(requesters.map((actor) => creditFor(run, actor))));
  const trailers = [...credits, `Nightjar-Task: ${task.id}`].join("\n");
  return [defuse.commitMessage(title), defuse.commitMessage(body), trailers].filter(Boolean).join("\n\n");
}
