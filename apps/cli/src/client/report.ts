import type { Task } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { exitCodeOf } from "./exit-codes.ts";
import { indented, paintFor, printJson, printLines } from "./output.ts";
import type { Server } from "./server.ts";
import { type Row, summaryLines } from "./summary.ts";
import type { WatchOptions } from "./task-options.ts";
import { showsProgress } from "./watch.ts";
import { pageOf, shortId } from "./words.ts";

interface ReportOptions extends WatchOptions {
  /** The agent's last words have just gone by, in the same place. */
  hasSeenAnswer?: boolean;
}

/** The result, on standard output and in the exit code. `extra` is added to the JSON. */
export async function report(
  client: NightjarClient,
  task: Task,
  options: ReportOptions & { rows: Row[]; extra: object },
): Promise<void> {
  const proof = await client.getProof(task.id);
  process.exitCode = exitCodeOf(task);
  if (options.json) return printJson({ ...task, ...options.extra, proof });
  const paint = paintFor(process.stdout);
  const { hasSeenAnswer = showsProgress(options) && process.stdout.isTTY } = options;
  const answer = !hasSeenAnswer && task.status === "finished" && task.summary;
  const before = answer ? [...indented(paint(answer)), ""] : hasSeenAnswer ? [""] : [];
  await printLines([...before, ...summaryLines(task, proof, options.rows, paint)]);
}

export function nextSteps(server: Server, task: Task): Row[] {
  const id = shortId(task.id);
  const steps =
    task.status === "finished"
      ? task.commit
        ? [`nightjar diff ${id}`, `nightjar checkout ${id}`]
        : []
      : [task.reason?.code === "approval" && `nightjar logs -f ${id}`];
  return [
    ["Page", [pageOf(server, task)]],
    ["Next", steps],
  ];
}

export function reportOnServer(server: Server, task: Task, options: ReportOptions): Promise<void> {
  const extra = { url: pageOf(server, task) };
  return report(server.client, task, { ...options, rows: nextSteps(server, task), extra });
}

/** For a command that changed a task and does not follow it. */
export async function acknowledge(
  server: Server,
  task: Task,
  { json }: { json?: boolean },
  message: string,
): Promise<void> {
  if (json) await printJson({ ...task, url: pageOf(server, task) });
  else tell(message);
}
