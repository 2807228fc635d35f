import { type Approval, type Task, type TaskEvent, UNSTARTED_CODES } from "@nightjar/protocol";
import { ApiError, ApprovalClosedError, type ApprovalContext, type NightjarClient } from "@nightjar/sdk";
import { approvalLines, approvalSubject, howToAnswer } from "./approval-text.ts";
import { askApproval } from "./ask-approval.ts";
import { Interrupted, UsageError } from "./exit-codes.ts";
import { Keyboard } from "./keyboard.ts";
import { paintFor } from "./output.ts";
import type { Unattended } from "./task-options.ts";
import type { Transcript } from "./transcript.ts";
import { shortId } from "./words.ts";

const NOBODY_THERE = "Nobody is there to answer. Go on without this if you can, and say what you left out.";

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

/** It waits for something other than an approval, and time alone will not end that. */
function isStuck({ status, reason, resumeAt }: Task): boolean {
  return status === "waiting" && !resumeAt && !["approval", ...UNSTARTED_CODES].includes(reason?.code ?? "");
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
    if (after === task.lastSeq && onApproval !== "wait" && isStuck(task)) return;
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
        const mayBeStuck = event.seq === task.lastSeq || (hasPaused && event.seq > task.lastSeq);
        if (mayBeStuck && onApproval !== "wait" && isStuck(await this.#client.getTask(task.id))) return;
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

  #onState(state: string): void {
    const isLost = state === "reconnecting";
    if (state === "connecting" || isLost === this.#wasLost || this.#held !== null) return;
    this.#wasLost = isLost;
    if (!this.#options.transcript) return;
    this.#tell([this.#paint(isLost ? "The live connection is down. Trying again…" : "Connected.", "dim")]);
  }

  async #answer(approval: Approval, context: ApprovalContext): Promise<void> {
    const { onApproval, hasOthers, transcript } = this.#options;
    if (onApproval === "deny") {
      this.#tell([
        this.#paint(`Denied, since nobody is there to ask: ${approvalSubject(approval)}`, "yellow"),
      ]);
      // A note on a push sends the work back to the agent, which would then ask again without end.
      await context.decide({ decision: "deny", note: approval.kind === "push" ? undefined : NOBODY_THERE });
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
        this.#tell([this.#paint("That was settled elsewhere, and no answer of yours counts.", "yellow")]);
      const held = this.#held;
      this.#held = null;
      await this.#show(held);
    }
  }
}

/** Until the task ends, or needs a person who is not there. Gives the task as it then is. */
export async function follow(client: NightjarClient, task: Task, options: Following): Promise<Task> {
  try {
    await new Follower(client, options).follow(task);
  } catch (error) {
    if (!(error instanceof Interrupted || options.signal.aborted)) throw error;
    const id = shortId(task.id);
    throw new Interrupted(
      `\nThe task goes on. \`nightjar logs -f ${id}\` follows it again, and \`nightjar cancel ${id}\` stops it.`,
    );
  }
  return client.getTask(task.id);
}
