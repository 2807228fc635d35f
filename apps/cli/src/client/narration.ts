import {
  callInWords,
  type EventData,
  ROOT_AGENT,
  SUBJECT_WORDS,
  shortCommand,
  type TaskEvent,
  type ToolCall,
} from "@nightjar/protocol";
import { spelledOut } from "../terminal.ts";
import { approvalSubject } from "./approval-text.ts";
import { diffLines, indented, type Paint, type Style } from "./output.ts";
import { duration, oneLine, relative } from "./words.ts";

const LAST_LINES = { passed: 3, failed: 10 };
const TODO_MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };
/** Their approvals have said it all. */
const ASKING_TOOLS = ["AskUserQuestion", "ExitPlanMode"];
const UNDER = "    ";

/** A provider's ids are unique only within one agent's conversation. */
function keyOf(agentId: string, { callId }: { callId: string }): string {
  return `${agentId}:${callId}`;
}

/** Turns events into lines for people. Most events have none. */
export class Narration {
  readonly #paint: Paint;
  readonly #isWhole: boolean;
  /** Calls that have had no line yet, by `keyOf`. One that is refused finishes without having started. */
  readonly #unstarted = new Map<string, ToolCall>();

  /** With `isWhole`, output is not cut down to its last lines. */
  constructor(paint: Paint, isWhole: boolean) {
    this.#paint = paint;
    this.#isWhole = isWhole;
  }

  linesOf(event: TaskEvent): string[] {
    const lines = this.#ofWork(event) ?? this.#ofPeople(event) ?? this.#ofService(event) ?? [];
    return event.agentId === ROOT_AGENT ? lines : lines.map((line) => `  ${this.#paint("│", "dim")} ${line}`);
  }

  #step(text: string, style: Style = "cyan"): string[] {
    const [verb = "", ...rest] = oneLine(spelledOut(text), this.#isWhole ? Infinity : undefined).split(" ");
    return [`${this.#paint("•", style)} ${this.#paint(verb, "bold")} ${rest.join(" ")}`.trimEnd()];
  }

  #remark(text: string, style: Style = "dim"): string[] {
    return indented(text).map((line) => this.#paint(line, style));
  }

  #output(text: string, isOk: boolean): string[] {
    const lines = this.#paint(text).split("\n");
    const shown = this.#isWhole
      ? lines
      : lines
          .filter((line) => line.trim())
          .slice(-LAST_LINES[isOk ? "passed" : "failed"])
          .map((line) => oneLine(line));
    return text.trim() ? indented(shown.join("\n"), UNDER).map((line) => this.#paint(line, "dim")) : [];
  }

  #outcome({ exitCode, timedOut, output, durationMs }: EventData<"setup.finished">, isBad = true): string[] {
    const isOk = exitCode === 0;
    const words = timedOut ? "timed out" : isOk ? "passed" : `failed with exit code ${exitCode}`;
    const style = isOk ? "green" : isBad ? "red" : "dim";
    return [
      ...(this.#isWhole || (!isOk && isBad) ? this.#output(output, isOk) : []),
      UNDER + this.#paint(`${words} in ${duration(durationMs)}`, style),
    ];
  }

  #result(key: string, { name, outcome, text, details }: EventData<"tool.finished">): string[] {
    const refused = this.#unstarted.get(key);
    this.#unstarted.delete(key);
    if (ASKING_TOOLS.includes(name) && outcome !== "error") return [];
    const heading = refused ? this.#step(callInWords(refused), "red") : [];
    if (outcome !== "ok") return [...heading, ...this.#output(text || outcome, false)];
    switch (details?.kind) {
      case "todos":
        return details.todos.map(
          ({ status, content }) => `${UNDER}${TODO_MARKS[status]} ${oneLine(content)}`,
        );
      case "edit": {
        if (this.#isWhole) return diffLines(details.diff, this.#paint, UNDER);
        const count = (sign: RegExp): number =>
          details.diff.replace(/^.*?^@@/ms, "").match(sign)?.length ?? 0;
        return [UNDER + this.#paint(`+${count(/^\+/gm)} -${count(/^-/gm)}`, "dim")];
      }
      default:
        return this.#isWhole || (details?.kind === "shell" && text !== "(no output)")
          ? this.#output(text, true)
          : [];
    }
  }

  #ofWork({ type, data, agentId }: TaskEvent): string[] | undefined {
    switch (type) {
      case "model.replied":
        for (const block of data.blocks)
          if (block.type === "toolCall") this.#unstarted.set(keyOf(agentId, block), block);
        return [];
      case "tool.started":
        this.#unstarted.delete(keyOf(agentId, data));
        return ASKING_TOOLS.includes(data.name) ? [] : this.#step(callInWords(data));
      case "tool.finished":
        return this.#result(keyOf(agentId, data), data);
      case "setup.started":
        return this.#step(`Setup ${data.command}`, "magenta");
      case "setup.finished":
        return this.#outcome(data);
      case "environment.reused":
        return this.#step(`Setup is reused from ${relative(data.builtAt)}`, "magenta");
      case "service.started":
        return [
          ...this.#step(`Service ${data.name} ${data.ready ? "is ready" : "did not start"}`, "magenta"),
          ...(data.ready ? [] : this.#output(data.output, false)),
        ];
      case "check.started": {
        const on = data.on && data.on !== "change" ? `, ${SUBJECT_WORDS[data.on]}` : "";
        const again = (data.attempt ?? 1) > 1 ? ", again" : "";
        return this.#step(`Check ${oneLine(shortCommand(data.command), 80)}${on}${again}`, "magenta");
      }
      case "check.finished":
        return this.#outcome(data, data.on !== "base" && data.on !== "newTests");
      case "proof.finished":
        return data.handedBack ? this.#remark(`${data.headline} Back to the agent.`, "yellow") : [];
      case "delivery.finished":
        return data.commit
          ? this.#step(`Pushed ${data.commit.slice(0, 7)} to ${data.branch}`, "magenta")
          : [];
      case "delivery.failed":
        return this.#remark(data.message, "red");
      case "pullRequest.saved":
        return this.#step(`Pull request ${data.url} is ${data.state}`, "magenta");
      default:
        return undefined;
    }
  }

  #ofPeople({ type, data }: TaskEvent): string[] | undefined {
    switch (type) {
      case "message.sent": {
        const files = data.attachments?.map(({ name }) => name).join(", ");
        return [
          this.#paint(`› ${oneLine(data.by.name)}`, "bold"),
          ...indented(this.#paint(data.text)),
          ...(files ? this.#remark(`Attached: ${files}`) : []),
        ];
      }
      case "approval.requested":
        return [this.#paint(`? ${approvalSubject(data.request)}`, "yellow")];
      case "approval.decided": {
        if (data.expired) return this.#remark("Nobody answered in time, so it is denied.", "yellow");
        const verb = data.decision === "deny" ? "Denied" : data.answers ? "Answered" : "Allowed";
        const said = [...Object.values(data.answers ?? {}), data.note].filter(Boolean).join("; ");
        return this.#remark(`${verb} by ${data.by.name}${said ? `: ${said}` : "."}`);
      }
      case "approval.voided":
        return this.#remark("The request was withdrawn.");
      case "task.rewound":
        return this.#remark(`${data.by.name} rewound the task to event ${data.toSeq}.`, "yellow");
      default:
        return undefined;
    }
  }

  #ofService({ type, data }: TaskEvent): string[] | undefined {
    switch (type) {
      case "status.changed": {
        const { status, reason, resumeAt } = data;
        if (!reason || reason.code === "approval") return [];
        const next = resumeAt ? ` It goes on ${relative(resumeAt)}.` : "";
        return this.#remark(reason.message + next, status === "failed" ? "red" : "yellow");
      }
      case "notice":
        return this.#remark(data.message, data.level === "warning" ? "yellow" : "dim");
      case "model.failed":
        return data.retryAt ? this.#remark(`${oneLine(data.message)} Trying again.`, "yellow") : [];
      case "network.denied":
        return this.#remark(`Blocked ${data.host}:${data.port}.`);
      case "context.compacted":
        return this.#remark("The conversation was summarised to make room.");
      default:
        return undefined;
    }
  }
}
