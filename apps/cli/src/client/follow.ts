import { type Approval, isStalled, type Task, type TaskEvent } from "@nightjar/protocol";
import {
  ApiError,
  ApprovalClosedError,
  type ApprovalContext,
  type ConnectionState,
  type NightjarClient,
  patiently,
  UnreachableError,
  unattendedDenial,
} from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { approvalLines, approvalSubject, howToAnswer } from "./approval-text.ts";
import { askApproval } from "./ask-approval.ts";
import { Interrupted, UsageError } from "./exit-codes.ts";
import { Keyboard } from "./keyboard.ts";
import { paintFor } from "./output.ts";
import type { Unattended } from "./task-options.ts";
import type { Transcript } from "./transcript.ts";
import { shortId } from "./words.ts";

export interface Attendance {
  onApproval: Unattended | Keyboard;
  /** False for an embedded service, whose approvals nobody else can see. */
  hasOthers: boolean;
}

export interface Following extends Attendance {
  after: number;
  signal: AbortSignal;
  /** Null shows nothing but what needs a person. */
  transcript: Transcript | null;
  show(text: string): Promise<void> | void;
  onEvent?(event: TaskEvent): Promise<void>;
}

/** What the flag says; else the terminal, if there is one; else `otherwise`. */
export function whoAnswers(
  flag: Unattended | "ask" | undefined,
  otherwise: Unattended,
): Unattended | Keyboard {
  if (flag !== undefined && flag !== "ask") return flag;
  const keyboard = Keyboard.find();
  if (!keyboard && flag === "ask") throw new UsageError("--on-approval ask needs a terminal.");
  return keyboard ?? otherwise;
}

class Follower {
  readonly #client: NightjarClient;
  readonly #options: Following;
  readonly #leaving = new AbortController();
  readonly #paint = paintFor(process.stderr);
  /** What arrives while a question is on the screen, which it would break up. */
  #held: string | null = null;
  #answering: Promise<void> = Promise.resolve();
  #wasLost = false;

  constructor(client: NightjarClient, options: Following) {
    this.#client = client;
    this.#options = options;
  }

  async follow(task: Task): Promise<void> {
    const { after, signal, transcript, onEvent, onApproval } = this.#options;
    if (after === task.lastSeq && onApproval !== "wait" && isStalled(task)) return;
    const events = this.#client.events(task.id, {
      after,
      live: true,
      signal: AbortSignal.any([signal, this.#leaving.signal]),
      onState: (state) => this.#onState(state),
      onApproval: async (approval, context) => {
        this.#answering = this.#answer(approval, context);
        await this.#answering;
        return undefined;
      },
    });
    try {
      for await (const event of events) {
        if (event.type === "live") {
          await this.#show(transcript?.live(event.data));
          continue;
        }
        // What is asked now is shown whole, by `#answer`.
        const isAskedNow = event.type === "approval.requested" && event.seq > task.lastSeq;
        if (!isAskedNow) await this.#show(transcript?.event(event));
        await onEvent?.(event);
        const hasPaused = event.type === "status.changed" && event.data.status === "waiting";
        const mayBeStalled = event.seq === task.lastSeq || (hasPaused && event.seq > task.lastSeq);
        if (!mayBeStalled || onApproval === "wait") continue;
        if (isStalled(await patiently(() => this.#client.getTask(task.id), { signal }))) return;
      }
    } catch (error) {
      if (error !== this.#leaving.signal.reason) throw error;
    } finally {
      // The question must have given the terminal back before anything else is written.
      await this.#answering.catch(() => {});
      await this.#show(transcript?.endReply());
    }
  }

  async #show(text: string | undefined): Promise<void> {
    if (!text) return;
    if (this.#held === null) await this.#options.show(text);
    else this.#held += text;
  }

  #tell(lines: string[]): void {
    process.stderr.write(`${lines.join("\n")}\n`);
  }

  #onState(state: ConnectionState): void {
    const isLost = state !== "live";
    if (state === "connecting" || isLost === this.#wasLost || this.#held !== null) return;
    this.#wasLost = isLost;
    if (!this.#options.transcript) return;
    this.#tell([this.#paint(isLost ? "The live connection is down. Trying again…" : "Connected.", "dim")]);
  }

  async #answer(approval: Approval, context: ApprovalContext): Promise<void> {
    const { onApproval, hasOthers, transcript } = this.#options;
    if (onApproval === "deny") {
      const words = `Denied, since nobody is there to ask: ${approvalSubject(approval)}`;
      if (await context.decide(unattendedDenial(approval))) this.#tell([this.#paint(words, "yellow")]);
      return;
    }
    await this.#show(transcript?.endReply());
    this.#tell(["", ...approvalLines(approval, this.#paint)]);
    if (onApproval instanceof Keyboard && (await this.#ask(approval, onApproval, context))) return;
    if (hasOthers) this.#tell([howToAnswer(approval)]);
    if (onApproval === "exit") this.#leaving.abort();
  }

  /** False when the person leaves it to others. */
  async #ask(approval: Approval, keyboard: Keyboard, { signal, decide }: ApprovalContext): Promise<boolean> {
    this.#held = "";
    try {
      for (;;) {
        const request = await askApproval(approval, { keyboard, signal, hasOthers: this.#options.hasOthers });
        if (!request) return false;
        const refusal = await decide(request).then(
          () => null,
          (error: unknown) => (error instanceof ApiError ? error : Promise.reject(error)),
        );
        if (!refusal) return true;
        this.#tell([this.#paint(refusal.message, "red")]);
        if (approval.kind === "question" && refusal.status === 403) return false;
      }
    } finally {
      if (signal.reason instanceof ApprovalClosedError)
        this.#tell([this.#paint(`That was already settled. ${signal.reason.message}`, "yellow")]);
      const held = this.#held;
      this.#held = null;
      await this.#show(held);
    }
  }
}

/** Until the task ends, or needs a person who is not there. Gives the task as it then is. */
export async function follow(client: NightjarClient, task: Task, options: Following): Promise<Task> {
  const { signal, hasOthers } = options;
  const id = shortId(task.id);
  const advice = `\`nightjar logs -f ${id}\` follows it again, and \`nightjar cancel ${id}\` stops it.`;
  try {
    await new Follower(client, options).follow(task);
    return await patiently(() => client.getTask(task.id), { signal });
  } catch (error) {
    if (error instanceof Interrupted || signal.aborted)
      throw new Interrupted(`\nThe task goes on. ${advice}`);
    // A script has been told no id yet.
    const mayGoOn = error instanceof UnreachableError || (error instanceof ApiError && error.status !== 404);
    if (mayGoOn && hasOthers) tell(`The task may still be running. ${advice}`);
    throw error;
  }
}
