import type { TaskEvent } from "@nightjar/protocol";
import { EXIT, exitCodeOf } from "./exit-codes.ts";
import { findTask } from "./find-task.ts";
import { follow, whoAnswers } from "./follow.ts";
import { paintFor, printJson, write } from "./output.ts";
import { reportOnServer } from "./report.ts";
import { findServer } from "./server.ts";
import type { LogsOptions } from "./task-options.ts";
import { Transcript } from "./transcript.ts";

export async function logs(reference: string, options: LogsOptions, signal: AbortSignal): Promise<void> {
  const server = await findServer(options);
  const { client } = server;
  const task = await findTask(client, reference);
  const transcript = options.json ? null : new Transcript(paintFor(process.stdout), options.verbose);
  const onEvent = options.json ? printJson : undefined;
  if (options.follow) {
    // A pager has the keyboard.
    const flag = options.onApproval ?? (process.stdout.isTTY ? undefined : "wait");
    const attendance = { onApproval: whoAnswers(flag, "wait"), hasOthers: true };
    // If the reader leaves early, as `head` does, a 0 would pass for a good verdict.
    process.exitCode = EXIT.interrupted;
    const ended = await follow(client, task, {
      ...attendance,
      after: 0,
      signal,
      transcript,
      show: write,
      onEvent,
    });
    process.exitCode = exitCodeOf(ended);
    if (!options.json) await reportOnServer(server, ended, { hasSeenAnswer: true });
    return;
  }
  const print = (event: TaskEvent): Promise<void> =>
    transcript ? write(transcript.event(event)) : printJson(event);
  for (let after: string | null = "0"; after !== null; ) {
    const page = await client.listEvents(task.id, { after: Number(after) });
    for (const event of page.items) await print(event);
    after = page.next;
  }
}
