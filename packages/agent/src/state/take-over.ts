import {
  type Actor,
  EDITED_CODE,
  type EventData,
  type EventOf,
  hasEnded,
  type OpenTerminal,
  pathInMessage,
  restoredTo,
  type TaskEvent,
  TERMINAL_LIMITS,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import type { Pause } from "../pause.ts";
import type { AgentState } from "./agent-state.ts";
import type { Note } from "./conversation.ts";

const SANDBOX_NEWS = new Set<EventData<"context.added">["kind"]>(["loss", "restart", "hidden"]);

interface Session extends OpenTerminal {
  seq: number;
  /** The first of those that were changed. */
  paths: string[];
  hasMorePaths: boolean;
}

function noteOn({ by, paths, hasMorePaths }: Session): string {
  const opening = `${by.name} took over the sandbox in a terminal`;
  if (paths.length === 0) return `${opening}, and changed no file that a checkpoint holds.`;
  const list = [...paths.map(pathInMessage), ...(hasMorePaths ? ["and more"] : [])].join("\n");
  return `${opening}, and changed these files:\n${list}\n\nThe changes are meant, so keep them unless you are asked otherwise. Read a file again before you rely on it.`;
}

/** A person's hold on the sandbox, and what it means for one agent. */
export class TakeOver {
  open: Session | null = null;
  /** The service's own, while a person's edits to an ended task go to delivery without the model. */
  summary: string | null = null;
  #endedAs: EventData<"terminal.opened">["endedAs"];
  /** Who changed an ended task's files, until someone says what is to come of that. */
  #editor: Actor | null = null;
  /** News that must not set an agent going again which has said its last. */
  #keptBack: Note[] = [];
  readonly #agent: AgentState;

  constructor(agent: AgentState) {
    this.#agent = agent;
  }

  get hadEnded(): boolean {
    return Boolean(this.#endedAs ?? this.#editor);
  }

  /** How a task that had ended comes to rest again. A cancel changes only one whose files were edited. */
  get rest(): Pause | null {
    if (this.#endedAs) return restoredTo(this.#endedAs);
    if (!this.#editor || this.#agent.cancel) return null;
    const message = `${this.#editor.name} changed files in a terminal. The changes are saved, but not proved or pushed.`;
    return [{ type: "status.changed", data: { status: "waiting", reason: { code: EDITED_CODE, message } } }];
  }

  /** True when it has taken the event, which the agent's other folds must then not see. */
  keepsBack({ type, data, seq }: TaskEvent): boolean {
    if (!this.open || type !== "context.added" || !SANDBOX_NEWS.has(data.kind)) return false;
    this.#keptBack.push({ kind: "service", seq, text: data.text });
    if (data.kind === "loss") this.#agent.backgroundProcesses.clear();
    return true;
  }

  apply(event: TaskEvent): void {
    const { type, data, seq } = event;
    switch (type) {
      case "terminal.opened": {
        const terminal = { id: data.terminalId, by: data.by, hasStarted: false, isHandedBack: false };
        this.open = { ...terminal, seq, paths: [], hasMorePaths: false };
        this.#endedAs ??= data.endedAs;
        break;
      }
      case "terminal.started":
        if (this.open) this.open.hasStarted = true;
        break;
      case "terminal.handedBack":
        if (this.open) this.open.isHandedBack = true;
        break;
      case "terminal.edited":
        this.#noteEdit(event);
        break;
      case "terminal.closed":
        this.#close(seq);
        break;
      case "retry.requested":
        if (this.#editor) this.summary = `${this.#editor.name} changed files in a terminal.`;
        this.#editor = null;
        break;
      case "context.added":
        if (data.kind === "briefing") break;
        this.summary = null;
        this.#tell();
        break;
      case "message.sent":
        this.#forgetRest();
        this.#tell();
        break;
      case "status.changed":
        if (!hasEnded(data.status)) break;
        this.#close(seq);
        // A retry of a delivery that failed still needs no model.
        if (data.status !== "failed") this.summary = null;
        this.#endedAs = undefined;
        this.#editor = null;
        break;
      case "task.rewound":
      case "task.forked":
      case "update.requested":
        this.#close(seq);
        this.#forgetRest();
        break;
    }
  }

  #forgetRest(): void {
    this.#endedAs = undefined;
    this.#editor = null;
    this.summary = null;
  }

  #noteEdit({ data: { editor, paths, count } }: EventOf<"terminal.edited">): void {
    if (!this.open) return;
    const all = [...new Set([...this.open.paths, ...paths])];
    this.open.paths = all.slice(0, TERMINAL_LIMITS.listedPaths);
    this.open.hasMorePaths ||= count > paths.length || all.length > TERMINAL_LIMITS.listedPaths;
    if (this.#endedAs || this.#editor) this.#editor = editor;
    this.#endedAs = undefined;
    const { knownFiles, asking } = this.#agent;
    // Or a Write that was made, or approved, before the edit would undo it unseen.
    if (count > paths.length) knownFiles.clear();
    for (const path of paths) knownFiles.delete(`${WORKSPACE_DIR}/${path}`);
    asking.outdatePush();
  }

  #close(seq: number): void {
    const { open } = this;
    if (!open) return;
    this.open = null;
    if (open.hasStarted) this.#keptBack.push({ kind: "service", seq, text: noteOn(open) });
    const { conversation, job } = this.#agent;
    if (!conversation.finalReply || (open.paths.length > 0 && !job)) this.#tell();
  }

  #tell(): void {
    this.#agent.conversation.entries.push(...this.#keptBack.splice(0));
  }
}
