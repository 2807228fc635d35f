import { INPUT_LIMITS, type Task } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { approvalLines, howToAnswer } from "./approval-text.ts";
import { findRepo } from "./find-repo.ts";
import { findTask } from "./find-task.ts";
import { indented, paintFor, printJson, printLines } from "./output.ts";
import { nextSteps } from "./report.ts";
import { findServer } from "./server.ts";
import { rowLines, summaryLines } from "./summary.ts";
import { printTable } from "./table.ts";
import type { CommonOptions, ListOptions } from "./task-options.ts";
import { oneLine, pageOf, relative, shortId, standing } from "./words.ts";

export function printTasks(tasks: Task[]): Promise<void> {
  const isTerminal = process.stdout.isTTY;
  return printTable(
    ["ID", "STATE", "REPO", "UPDATED", "TITLE"],
    tasks.map((task) => [
      shortId(task.id),
      standing(task),
      task.repoName,
      isTerminal ? relative(task.updatedAt) : task.updatedAt,
      task.title,
    ]),
  );
}

export async function list(words: string[], options: ListOptions): Promise<void> {
  const server = await findServer(options);
  const { client } = server;
  const { status, verdict, limit, repo, here, mine, needsPerson } = options;
  const query = {
    status,
    verdict,
    q: words.join(" ") || undefined,
    repoId: repo !== undefined || here ? (await findRepo(client, process.cwd(), repo)).id : undefined,
    waitingFor: needsPerson ? ("person" as const) : undefined,
  };
  const userId = mine ? (await client.me()).id : undefined;
  if (userId === null) throw new Error("The admin token is no person, so --mine cannot tell its tasks.");
  const tasks: Task[] = [];
  let after: string | null | undefined;
  while (after !== null && tasks.length < limit) {
    const wanted = Math.min(limit - tasks.length, INPUT_LIMITS.pageItems);
    const page = await client.listTasks({ ...query, userId, after, limit: wanted });
    tasks.push(...page.items);
    after = page.next;
  }
  if (options.json) return printJson(tasks.map((task) => ({ ...task, url: pageOf(server, task) })));
  if (tasks.length > 0) await printTasks(tasks);
  if (!process.stdout.isTTY) return;
  if (tasks.length === 0) tell("There are no such tasks.");
  if (after) tell(`These are the latest ${tasks.length}. --limit shows more.`);
}

export async function show(reference: string, options: CommonOptions): Promise<void> {
  const server = await findServer(options);
  const { client } = server;
  const task = await findTask(client, reference);
  const [proof, approvals] = await Promise.all([
    client.getProof(task.id),
    allItems((after) => client.listApprovals({ taskId: task.id, status: "pending", after })),
  ]);
  if (options.json) return printJson({ ...task, url: pageOf(server, task), proof, approvals });
  const paint = paintFor(process.stdout);
  const from = task.baseBranch ? `, from ${task.baseBranch}` : "";
  await printLines([
    `${paint(oneLine(task.title), "bold")} ${paint(shortId(task.id), "dim")}`,
    ...rowLines(
      [
        ["Repo", [task.repoName + from]],
        ["Asked", [`${relative(task.createdAt)} by ${task.createdBy.name}`]],
        ["Model", [`${task.model}, in mode ${task.mode}`]],
      ],
      paint,
    ),
    ...(task.summary ? ["", paint("The agent's account", "dim"), ...indented(paint(task.summary))] : []),
    "",
    ...summaryLines(task, proof, nextSteps(server, task), paint),
    ...approvals.flatMap((each) => ["", ...approvalLines(each, paint), paint(howToAnswer(each))]),
  ]);
}
