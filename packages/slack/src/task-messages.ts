import {
  branchVerdict,
  callInWords,
  clipped,
  type EventData,
  hasEnded,
  type Task,
  type TaskStatus,
  VERDICT_WORDS,
} from "@nightjar/protocol";
import {
  type Block,
  type Button,
  bold,
  buttons,
  code,
  label,
  link,
  type Message,
  paragraph,
  revealed,
  smallPrint,
} from "./blocks.ts";

const CALL_CHARS = 120;
const REASON_CHARS = 1000;
const SUMMARY_CHARS = 2900;

const STATUS_WORDS: Record<TaskStatus, string> = {
  queued: "Queued",
  running: "Working",
  waiting: "Waiting",
  finished: "Finished",
  failed: "Failed",
  cancelled: "Cancelled",
};

export const CANCEL: Button = {
  action: "cancel",
  text: "Cancel task",
  confirm: {
    title: label("Cancel this task?"),
    text: label("Its work so far is kept."),
    confirm: label("Cancel task"),
    deny: label("Let it go on"),
  },
};

type Call = EventData<"tool.started">;

function callLine(call: Call): string {
  const start = callInWords(call).slice(0, CALL_CHARS + 1);
  return clipped(revealed(start.replaceAll(/\s+/g, " ")), CALL_CHARS);
}

function reasonBlocks({ reason }: Pick<Task, "reason">): Block[] {
  return paragraph(clipped(reason?.message ?? "", REASON_CHARS));
}

function spendInWords({ steps, usage }: Task): string[] {
  if (steps === 0) return [];
  const cost = usage.usd === null ? [] : [`$${usage.usd.toFixed(2)}`];
  return [`${steps} ${steps === 1 ? "step" : "steps"}`, ...cost];
}

interface Progress {
  task: Task;
  url: string;
  turn: number;
  call: Call | undefined;
}

/** One for each turn, edited as the turn goes. Once that is over it no longer changes. */
export function progressMessage({ task, url, turn, call }: Progress): Message {
  const title = link(url, task.title);
  if (turn < task.turn || hasEnded((task.endedAs ?? task).status))
    return {
      text: "Ended",
      blocks: [...paragraph(bold("Ended"), " · ", title), ...smallPrint(task.repoName)],
    };
  const status = STATUS_WORDS[task.status];
  return {
    text: status,
    blocks: [
      ...paragraph(bold(status), " · ", title),
      ...reasonBlocks(task),
      ...(call && task.status === "running" ? paragraph(code(callLine(call))) : []),
      ...smallPrint([task.repoName, task.model, ...spendInWords(task)].join(" · ")),
      ...buttons(task.id, [CANCEL]),
    ],
  };
}

interface Result {
  task: Task;
  url: string;
  ending: EventData<"status.changed">;
  outcome: EventData<"turn.finished"> | undefined;
}

function deliveryBlocks({ pullRequest, commit, branch, held }: Task): Block[] {
  const withheld = held ? paragraph("The latest changes were not pushed.") : [];
  if (!pullRequest) return [...withheld, ...(commit ? paragraph("Branch ", code(branch)) : [])];
  const { number, url, state, draft } = pullRequest;
  const name = `Pull request #${number}`;
  const standing = state === "open" && draft ? "draft" : state;
  return [...withheld, ...paragraph(/^https?:\/\//.test(url) ? link(url, name) : name, ` (${standing})`)];
}

/** A message of its own, since an edit notifies nobody. */
export function resultMessage({ task, url, ending, outcome }: Result): Message {
  const status = STATUS_WORDS[ending.status];
  const headline = outcome ? `${status}: ${VERDICT_WORDS[outcome.verdict]}` : status;
  const standing = outcome?.verdict === "noChange" ? branchVerdict({ ...task, verdict: "noChange" }) : null;
  const summary = clipped(outcome?.summary.trim() ?? "", SUMMARY_CHARS);
  return {
    text: headline,
    blocks: [
      ...paragraph(bold(headline), " · ", link(url, "Open the task")),
      ...reasonBlocks(ending),
      ...deliveryBlocks(task),
      ...(standing && standing !== "noChange"
        ? paragraph(`The branch's verdict stands: ${VERDICT_WORDS[standing]}`)
        : []),
      ...(summary ? [...smallPrint("The agent's own account"), ...paragraph(summary)] : []),
    ],
  };
}
