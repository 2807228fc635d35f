import type { AgentContext, ContentBlock, SessionUpdate, StopReason } from "@agentclientprotocol/sdk";
import { type Approval, hasEnded, isStalled, type Mode, type Task, type TaskEvent } from "@nightjar/protocol";
import { ApprovalClosedError, type ApprovalContext, type NightjarClient } from "@nightjar/sdk";
import { explain, type Server } from "../client/server.ts";
import { pageOf } from "../client/words.ts";
import { closingMessage } from "./closing.ts";
import type { Opening } from "./opening.ts";
import { askPermission } from "./permissions.ts";
import { toMessage } from "./prompt.ts";
import { askInForm, askInTurn } from "./questions.ts";
import { rememberSession } from "./session-ids.ts";
import { Updates } from "./updates.ts";

/** A task whose worker has died takes longer than an editor should wait. */
const CANCEL_WAIT_MS = 15_000;

export interface SessionSetting {
  id: string;
  editor: AgentContext;
  hasForms: boolean;
  isAdmin: boolean;
  /** The top of the editor's checkout. */
  root: string;
  /** Reads the token anew, so that a login mends an open session. */
  connect(): Promise<Server>;
  opening(client: NightjarClient): Promise<Opening>;
}

/** The time in which the session follows its task: a prompt's, or what was left of a turn when it was loaded. */
interface Turn {
  leaving: AbortController;
  isCancelled: boolean;
}

function stopReasonOf({ status, reason }: Task): StopReason {
  if (status === "cancelled") return "cancelled";
  return reason?.code === "maxSteps" ? "max_turn_requests" : "end_turn";
}

/** One conversation in an editor, which is one task. */
export class Session {
  mode: Mode = "acceptEdits";
  readonly #setting: SessionSetting;
  readonly #updates: Updates;
  #taskId: string | undefined;
  #shownSeq = 0;
  #turn: Turn | undefined;
  /** Changes go one at a time, so that two quick prompts make one task, and a stop cancels no later prompt. */
  #writing: Promise<unknown> = Promise.resolve();

  constructor(setting: SessionSetting) {
    this.#setting = setting;
    this.#updates = new Updates(setting.root, (update) => this.#send(update));
  }

  /** Replays the task so far. If it has not ended, the session goes on showing it. */
  async load(server: Server, task: Task): Promise<void> {
    this.#taskId = task.id;
    for await (const event of server.client.events(task.id)) {
      this.#show(event);
      if (event.seq >= task.lastSeq) break;
    }
    this.mode = task.mode;
    if (hasEnded(task.status)) return this.#updates.say(await closingMessage(server, task));
    const turn = this.#begin();
    this.#follow(server, task, turn).catch((error: unknown) => this.#updates.say(explain(error)));
  }

  async prompt(blocks: ContentBlock[]): Promise<StopReason> {
    const turn = this.#begin();
    try {
      const { server, task, after } = await this.#inOrder(async () => {
        const server = await this.#setting.connect();
        return { server, ...(await this.#submit(server, blocks)) };
      });
      const stopReason = await this.#follow(server, task, turn, after);
      return turn.isCancelled ? "cancelled" : stopReason;
    } catch (error) {
      if (turn.isCancelled) return "cancelled";
      throw error;
    }
  }

  async cancel(): Promise<void> {
    const turn = this.#turn;
    if (!turn) return;
    turn.isCancelled = true;
    setTimeout(() => turn.leaving.abort(), CANCEL_WAIT_MS).unref();
    try {
      await this.#inOrder(async () => {
        if (this.#taskId) await (await this.#setting.connect()).client.cancelTask(this.#taskId);
      });
    } catch (error) {
      this.#updates.say(`The task could not be cancelled, and may still be running. ${explain(error)}`);
      turn.leaving.abort();
    }
  }

  setMode(mode: Mode): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#taskId) await (await this.#setting.connect()).client.updateTask(this.#taskId, { mode });
      this.mode = mode;
    });
  }

  /** Stops showing the task, which goes on. */
  leave(): void {
    this.#turn?.leaving.abort();
  }

  #begin(): Turn {
    this.leave();
    this.#turn = { leaving: new AbortController(), isCancelled: false };
    return this.#turn;
  }

  #inOrder<Result>(write: () => Promise<Result>): Promise<Result> {
    const result = this.#writing.then(write, write);
    this.#writing = result;
    return result;
  }

  /** The message is the first one after the seq `after`. */
  async #submit({ client }: Server, blocks: ContentBlock[]): Promise<{ task: Task; after: number }> {
    const { text, attachments } = await toMessage(client, blocks, this.#setting.root);
    if (this.#taskId) {
      const { lastSeq: after } = await client.getTask(this.#taskId);
      return { task: await client.sendMessage(this.#taskId, { text, attachments }), after };
    }
    const { request, notes } = await this.#setting.opening(client);
    const task = await client.createTask({ ...request, prompt: text, attachments, mode: this.mode });
    this.#taskId = task.id;
    this.#send({ sessionUpdate: "session_info_update", title: task.title });
    for (const note of notes) this.#updates.say(note);
    await rememberSession({ sessionId: this.#setting.id, taskId: task.id }).catch((error: unknown) =>
      this.#updates.say(`This session cannot be opened again by its id. ${explain(error)}`),
    );
    return { task, after: 0 };
  }

  async #follow(server: Server, { id, lastSeq }: Task, turn: Turn, ownAfter = Infinity): Promise<StopReason> {
    const { signal } = turn.leaving;
    const events = server.client.events(id, {
      after: this.#shownSeq,
      live: true,
      signal,
      onApproval: (approval, context) => this.#ask(server, approval, context, turn),
    });
    let hasOwn = false;
    try {
      for await (const event of events) {
        if (event.type === "live") this.#updates.live(event.data);
        else if (!hasOwn && event.type === "message.sent" && event.seq > ownAfter) {
          // The editor shows the prompt itself.
          hasOwn = true;
          this.#shownSeq = event.seq;
        } else {
          this.#show(event);
          if (event.seq > lastSeq && event.type === "status.changed" && isStalled(event.data)) break;
        }
      }
    } catch (error) {
      if (signal.aborted) return "end_turn";
      throw error;
    }
    const task = await server.client.getTask(id);
    this.#updates.say(await closingMessage(server, task));
    if (this.#turn === turn) this.#turn = undefined;
    return stopReasonOf(task);
  }

  #show(event: TaskEvent): void {
    this.#shownSeq = event.seq;
    this.#updates.see(event);
    if (event.type !== "task.updated" || event.data.mode === this.mode) return;
    this.mode = event.data.mode;
    this.#send({ sessionUpdate: "current_mode_update", currentModeId: this.mode });
  }

  async #ask(
    server: Server,
    approval: Approval,
    { signal, decide }: ApprovalContext,
    turn: Turn,
  ): Promise<undefined> {
    const { id: sessionId, editor, root, isAdmin, hasForms } = this.#setting;
    const asking = {
      editor,
      sessionId,
      root,
      isAdmin,
      signal,
      toolCallId: this.#updates.toolCallOf(approval.id),
    };
    const tell = (text: string): void => {
      if (!turn.isCancelled) this.#updates.say(text);
    };
    signal.addEventListener("abort", () => {
      if (signal.reason instanceof ApprovalClosedError) tell(signal.reason.message);
    });
    const elsewhere = `It waits for an answer at <${pageOf(server, { id: approval.taskId })}>.`;
    try {
      const answer = await (approval.kind === "question"
        ? (hasForms ? askInForm : askInTurn)(approval.questions, asking)
        : askPermission(approval, asking));
      if (answer) await decide(answer);
      else tell(elsewhere);
    } catch (error) {
      // As when the repo wants another person to approve. The turn goes on once someone does.
      if (!signal.aborted) tell(`${explain(error)} ${elsewhere}`);
    }
  }

  #send(update: SessionUpdate): void {
    // It fails only once the editor has gone, which ends the process.
    this.#setting.editor.notify("session/update", { sessionId: this.#setting.id, update }).catch(() => {});
  }
}
