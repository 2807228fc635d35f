import { type Approval, counted, type DecisionRequest } from "@nightjar/protocol";
import { allItems, type NightjarClient } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { approvalLines, approvalSubject, howToAnswer } from "./approval-text.ts";
import { askApproval } from "./ask-approval.ts";
import { UsageError } from "./exit-codes.ts";
import { idIn } from "./find-task.ts";
import { Keyboard } from "./keyboard.ts";
import { paintFor, printJson } from "./output.ts";
import { findServer } from "./server.ts";
import { printTable } from "./table.ts";
import type { DecideOptions } from "./task-options.ts";
import { shortId } from "./words.ts";

function allPending(client: NightjarClient): Promise<Approval[]> {
  return allItems((after) => client.listApprovals({ status: "pending", after, limit: 200 }));
}

/** By its own id, or by its task's when that has only one. */
async function findPending(client: NightjarClient, reference: string): Promise<Approval> {
  const { matches } = idIn(reference, "task or an approval");
  const found = (await allPending(client)).filter(({ id, taskId }) => matches(id) || matches(taskId));
  const [first, second] = found;
  if (!first)
    throw new Error(
      `Nothing is pending for ${reference}. It may have been answered: \`nightjar approve\` lists what waits.`,
    );
  if (!second) return first;
  const lines = found.map((each) => `  ${shortId(each.id)}  ${approvalSubject(each)}`);
  throw new Error([`${found.length} approvals are pending for ${reference}. Name one:`, ...lines].join("\n"));
}

async function listPending(client: NightjarClient, { json }: DecideOptions): Promise<void> {
  const pending = await allPending(client);
  if (json) return printJson(pending);
  if (pending.length === 0) return process.stdout.isTTY ? tell("Nothing waits for approval.") : undefined;
  await printTable(
    ["APPROVAL", "TASK", "KIND", "ASKS FOR"],
    pending.map((each) => [shortId(each.id), shortId(each.taskId), each.kind, approvalSubject(each)]),
  );
}

async function allowing(
  approval: Approval,
  options: DecideOptions,
  signal: AbortSignal,
): Promise<DecisionRequest> {
  const { scope, note, mode, answer = [] } = options;
  if (approval.kind !== "question") {
    if (answer.length > 0)
      throw new UsageError(`--answer is for a question, and this is: ${approvalSubject(approval)}`);
    return { decision: "allow", scope, note, mode };
  }
  const { questions } = approval;
  if (answer.length === questions.length) {
    const answers = Object.fromEntries(questions.map(({ question }, at) => [question, answer[at] ?? ""]));
    return { decision: "allow", answers, note };
  }
  process.stderr.write(`${approvalLines(approval, paintFor(process.stderr)).join("\n")}\n`);
  const keyboard = answer.length === 0 && Keyboard.find();
  const request = keyboard && (await askApproval(approval, { keyboard, signal, hasOthers: false }));
  if (request) return { ...request, note };
  throw new UsageError(`It takes ${counted(questions.length, "answer")}. ${howToAnswer(approval)}`);
}

export async function decide(
  reference: string | undefined,
  options: DecideOptions & Pick<DecisionRequest, "decision">,
  signal: AbortSignal,
): Promise<void> {
  const { decision, note, mode, answer } = options;
  // Listing them instead would exit with 0, as if it had been answered.
  if (reference === undefined && (note ?? options.scope ?? mode ?? answer) !== undefined)
    throw new UsageError("Name the approval, or its task. `nightjar approve` alone lists what waits.");
  const { client } = await findServer(options);
  if (reference === undefined) return listPending(client, options);
  const approval = await findPending(client, reference);
  const request = decision === "allow" ? await allowing(approval, options, signal) : { decision, note };
  const decided = await client.decideApproval(approval.id, request);
  if (options.json) return printJson(decided);
  const verb = request.decision === "deny" ? "Denied" : request.answers ? "Answered" : "Allowed";
  const scope = decided.decision?.scope ?? "once";
  tell(`${verb}${scope === "once" ? "" : ` for the ${scope}`}: ${approvalSubject(approval)}`);
}
