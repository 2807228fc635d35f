import {
  isSameActor,
  type SubscriptionReply,
  TERMINAL_LIMITS,
  TerminalAddress,
  type TerminalFrame,
  TerminalInput,
} from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import { actorOf, requireRight, sees } from "../auth/caller.ts";
import { ProblemError } from "../problem.ts";
import type { ClientSocket } from "./client.ts";

/** Passes one terminal's frames between a socket and the feed. It keeps nothing: what it drops is sent again. */
export class TerminalRelay {
  readonly #socket: ClientSocket;
  readonly #store: Store;
  readonly #isReady: () => boolean;
  #attached: { terminalId: string; teamId: string } | null = null;
  #inputs = { second: 0, count: 0 };

  constructor(socket: ClientSocket, store: Store, isReady: () => boolean) {
    this.#socket = socket;
    this.#store = store;
    this.#isReady = isReady;
    socket.on("attachTerminal", async (address: unknown, reply: unknown) => {
      const message = await this.#attach(address);
      const result: SubscriptionReply = message === null ? { ok: true } : { ok: false, message };
      if (typeof reply === "function") reply(result);
    });
    socket.on("terminalInput", (input: unknown) => this.#pass(input));
    socket.on("disconnect", () => this.#detach());
  }

  /** Resolves with the refusal, if any. */
  async #attach(address: unknown): Promise<string | null> {
    const parsed = TerminalAddress.safeParse(address);
    if (!parsed.success) return "A terminal is named by {taskId, terminalId}.";
    const { taskId, terminalId } = parsed.data;
    const found = await this.#store.tasks.getMany([taskId]).catch(() => null);
    if (!found) return "The task could not be read. Try again shortly.";
    const [task] = found;
    if (!task || !sees(this.#socket.data, task.teamId)) return `There is no task with the id ${taskId}.`;
    const refusal = this.#refusalIn(task.teamId);
    if (refusal) return refusal;
    if (task.terminal?.id !== terminalId) return "This terminal is closed.";
    if (!isSameActor(task.terminal.by, actorOf(this.#socket.data)))
      return `Only ${task.terminal.by.name}, who opened this terminal, can use it.`;
    this.#detach();
    if (!this.#socket.connected) return null;
    this.#attached = { terminalId, teamId: task.teamId };
    this.#store.feed.on("terminalFrame", this.#onFrame);
    return null;
  }

  #detach(): void {
    this.#attached = null;
    this.#store.feed.off("terminalFrame", this.#onFrame);
  }

  #refusalIn(teamId: string): string | null {
    try {
      requireRight(this.#socket.data, "write", teamId);
      return null;
    } catch (error) {
      if (error instanceof ProblemError) return error.message;
      throw error;
    }
  }

  /** Judged for each message, since the socket's caller follows every change of role. */
  #mayUse(terminalId: string): boolean {
    if (this.#attached?.terminalId !== terminalId) return false;
    if (this.#refusalIn(this.#attached.teamId) === null) return true;
    this.#detach();
    // The client comes back, and is told why it may not attach.
    this.#socket.conn.close(true);
    return false;
  }

  readonly #onFrame = (frame: TerminalFrame): void => {
    if (this.#mayUse(frame.terminalId) && this.#isReady()) this.#socket.emit("terminalFrame", frame);
  };

  #pass(input: unknown): void {
    const second = Math.floor(performance.now() / 1000);
    this.#inputs = { second, count: second === this.#inputs.second ? this.#inputs.count + 1 : 1 };
    if (this.#inputs.count > TERMINAL_LIMITS.inputsPerSecond) return;
    const { data } = TerminalInput.safeParse(input);
    if (data && this.#mayUse(data.terminalId)) this.#store.feed.publishTerminalInput(data);
  }
}
