import { tell } from "../terminal.ts";
import { UsageError } from "./exit-codes.ts";
import { findRepo, readCheckout } from "./find-repo.ts";
import { whoAnswers } from "./follow.ts";
import { loadFiles, readMessage } from "./input.ts";
import { printJson, printLines } from "./output.ts";
import { reportOnServer } from "./report.ts";
import { findServer } from "./server.ts";
import { startingPointIn } from "./starting-point.ts";
import { submit } from "./submit.ts";
import type { RunOptions } from "./task-options.ts";
import { progressTeller, watch } from "./watch.ts";
import { pageOf, shortId } from "./words.ts";

export async function run(words: string[], options: RunOptions, signal: AbortSignal): Promise<void> {
  if (options.setup !== undefined || options.check)
    throw new UsageError("--setup and --check go with --local. On a server, they are the repo's settings.");
  const attendance = { onApproval: whoAnswers(options.onApproval, "exit"), hasOthers: true };
  const prompt = await readMessage(words, "prompt");
  const files = await loadFiles(options.attach);
  const server = await findServer(options);
  const { client } = server;
  const [repo, checkout] = await Promise.all([
    findRepo(client, process.cwd(), options.repo),
    // With --repo, a machine that has no git will do.
    readCheckout(process.cwd()).catch(() => null),
  ]);
  const start = await startingPointIn(checkout, repo, options);
  if (!options.quiet) for (const note of start.notes) tell(note);

  const task = await submit(client, { repoId: repo.id, prompt, files, start }, { ...options, signal });
  const url = pageOf(server, task);
  const from = start.baseBranch ?? "its default branch";
  progressTeller(options)(`Task ${shortId(task.id)} on ${repo.name}, from ${from}\n${url}\n`);
  if (options.detach) return options.json ? printJson({ ...task, url }) : printLines([task.id]);
  await reportOnServer(server, await watch(client, task, { ...options, attendance, signal }), options);
}
