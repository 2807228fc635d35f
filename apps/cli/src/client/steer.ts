import { hasEnded } from "@nightjar/protocol";
import { findTask } from "./find-task.ts";
import { whoAnswers } from "./follow.ts";
import { loadFiles, readMessage, upload } from "./input.ts";
import { acknowledge, reportOnServer } from "./report.ts";
import { findServer } from "./server.ts";
import type { CommonOptions, SendOptions } from "./task-options.ts";
import { watch } from "./watch.ts";
import { shortId } from "./words.ts";

export async function send(
  [reference, words]: [string, string[]],
  options: SendOptions,
  signal: AbortSignal,
): Promise<void> {
  const attendance = { onApproval: whoAnswers(options.onApproval, "exit"), hasOthers: true };
  const text = await readMessage(words, "message");
  const files = await loadFiles(options.attach);
  const server = await findServer(options);
  const { client } = server;
  const { id, status } = await findTask(client, reference);
  const attachments = await upload(client, files);
  signal.throwIfAborted();
  const task = await client.sendMessage(id, { text, attachments });
  if (options.follow)
    return reportOnServer(server, await watch(client, task, { ...options, attendance, signal }), options);
  const effect = hasEnded(status) ? "The task goes on" : "The agent reads it at its next step";
  await acknowledge(
    server,
    task,
    options,
    `Sent. ${effect}: \`nightjar logs -f ${shortId(id)}\` follows it.`,
  );
}

export async function cancel(reference: string, options: CommonOptions): Promise<void> {
  const server = await findServer(options);
  const before = await findTask(server.client, reference);
  const name = `${shortId(before.id)} (${before.title})`;
  if (hasEnded(before.status))
    return acknowledge(server, before, options, `Task ${name} has already ended: it is ${before.status}.`);
  const task = await server.client.cancelTask(before.id);
  const verb = hasEnded(task.status) ? "Cancelled" : "Cancelling";
  await acknowledge(server, task, options, `${verb} ${name}. Its work so far is kept.`);
}
