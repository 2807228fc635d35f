import { setTimeout as sleep } from "node:timers/promises";
import { type NewEvent, type OpenTerminal, TERMINAL_LIMITS, type TerminalInput } from "@nightjar/protocol";
import type { Sandbox, SpawnResult } from "@nightjar/sandbox";
import { GitError } from "@nightjar/workspace";
import type { RunContext } from "../context.ts";
import { sayOnce } from "../notices.ts";
import { secretVariables } from "../secret-variables.ts";
import type { TaskGit } from "../task-git.ts";
import type { TaskWorkspace } from "../task-workspace.ts";
import { closeTerminal, type Ending, LOST, reachedLimit, type Times } from "./endings.ts";
import { Keyboard } from "./keyboard.ts";
import { Pty } from "./pty.ts";
import { Screen } from "./screen.ts";
import { Transcript } from "./transcript.ts";

const CHECK_MS = 200;
const HEARTBEAT_MS = 2000;

export interface SessionParts {
  git: TaskGit;
  workspace: TaskWorkspace;
  sandbox: Sandbox;
  /** Why the log or the policy calls for an end, if it does. */
  calledOff(): Promise<Ending | null>;
}

/** One terminal, from its shell's start to the checkpoint of its last edit. */
export class TerminalSession {
  readonly #run: RunContext;
  readonly #parts: SessionParts;
  readonly #terminal: OpenTerminal;
  readonly #transcript: Transcript;
  readonly #times: Times;
  #exit: SpawnResult | "lost" | null = null;

  constructor(run: RunContext, parts: SessionParts, terminal: OpenTerminal) {
    const now = performance.now();
    this.#run = run;
    this.#parts = parts;
    this.#terminal = terminal;
    this.#transcript = new Transcript((text) => run.journal.mask(text));
    this.#times = { startedMs: now, activeMs: now, heardMs: now };
  }

  async run(): Promise<void> {
    const { journal, signal } = this.#run;
    const { workspace, sandbox } = this.#parts;
    await journal.append([{ type: "terminal.started", data: { terminalId: this.#terminal.id } }]);
    let ending = await this.#serve().finally(() => this.#saveTranscript({ isLast: true }));
    // A job that the person left running would go on changing the files under the task's verdict.
    const { hadEnded } = journal.state.takeOver;
    if (this.#exit === "lost") await workspace.putAway("discard");
    else if (workspace.sandbox) {
      try {
        // The run's end stops the sandbox's processes, and must not take git with them.
        if (signal.aborted || hadEnded) await sandbox.stopProcesses();
        await this.#saveEdits();
        if (hadEnded) await workspace.putAway("shelve");
      } catch (error) {
        await workspace.dropChanges(error);
        ending = {
          cause: "failed",
          message: "The terminal was closed, and its last edits could not be saved.",
        };
      }
    }
    await closeTerminal(journal, ending);
  }

  async #serve(): Promise<Ending> {
    const { store, journal, secrets } = this.#run;
    const { id: terminalId } = this.#terminal;
    using screen = new Screen({
      ...{ terminalId, masker: journal.masker },
      publish: (frame) => store.feed.publishTerminalFrame(frame),
      onShown: (text) => this.#transcript.add(text),
    });
    // Masking stops accidents, not a person who wants a value, so the shell gets only the proxy's stand-ins.
    const standIns = secretVariables(
      secrets.filter(({ kind }) => kind !== "agent"),
      "agent",
    );
    const pty = new Pty(this.#parts.sandbox, {
      terminalId,
      variables: { ...this.#parts.workspace.variables, ...standIns },
      onOutput: (text) => {
        this.#times.activeMs = performance.now();
        screen.write(text);
      },
    });
    void pty.ended.catch(() => "lost" as const).then((exit) => (this.#exit = exit));
    const keyboard = new Keyboard((input) => pty.offer(input));
    const onInput = (input: TerminalInput): void => {
      if (input.terminalId !== terminalId) return;
      this.#times.heardMs = performance.now();
      if (input.missingFrom !== undefined) screen.sendAgainFrom(input.missingFrom);
      const offset = keyboard.take(input);
      if (input.text === "") return;
      this.#times.activeMs = this.#times.heardMs;
      store.feed.publishTerminalFrame({ kind: "typed", terminalId, pageId: input.pageId, offset });
    };
    store.feed.on("terminalInput", onInput);
    using _heartbeats = setInterval(() => screen.heartbeat(), HEARTBEAT_MS);
    screen.heartbeat();
    try {
      return await this.#watch();
    } finally {
      store.feed.off("terminalInput", onInput);
      await pty.close();
    }
  }

  async #watch(): Promise<Ending> {
    let savedAtMs = performance.now();
    for (;;) {
      await sleep(CHECK_MS);
      const ending =
        (await this.#parts.calledOff()) ??
        this.#shellEnding() ??
        reachedLimit(this.#times, performance.now());
      if (ending) return ending;
      if (!(await this.#followPolicy())) {
        const message =
          "The terminal was closed, since the rules on files have changed. Open another to go on.";
        return { cause: "refused", message };
      }
      if (performance.now() - savedAtMs < TERMINAL_LIMITS.saveSeconds * 1000) continue;
      await this.#saveTranscript({ isLast: false });
      await this.#saveEdits().catch((error: unknown) => this.#warnOf(error));
      savedAtMs = performance.now();
    }
  }

  #shellEnding(): Ending | null {
    const exit = this.#exit;
    if (exit === null || exit === "lost") return exit && LOST;
    if (exit.exitCode === 0) return { cause: "exited", message: `${this.#terminal.by.name} left the shell.` };
    return { cause: "failed", message: `The terminal broke off. ${exit.stderr}`.trim() };
  }

  /** False when new rules needed other mounts, and so the sandbox has gone. */
  async #followPolicy(): Promise<boolean> {
    const { workspace } = this.#parts;
    if (await workspace.suitsPolicy()) return true;
    await this.#saveEdits().catch((error: unknown) => this.#warnOf(error));
    await workspace.followPolicy();
    return workspace.sandbox !== null;
  }

  /** The person is still there, and can take away what a checkpoint cannot hold. */
  async #warnOf(error: unknown): Promise<void> {
    if (!(error instanceof GitError)) throw error;
    const { journal, signal } = this.#run;
    if (!signal.aborted)
      await sayOnce(journal, "warning", [`The terminal's edits could not be saved. ${error.message}`]);
  }

  async #saveTranscript(part: { isLast: boolean }): Promise<void> {
    const text = this.#transcript.takePart(part);
    if (text === "") return;
    await this.#run.journal.append([
      { type: "terminal.printed", data: { terminalId: this.#terminal.id, text } },
    ]);
  }

  async #saveEdits(): Promise<void> {
    const { git, sandbox } = this.#parts;
    const { events, blobs } = await git.checkpoint(sandbox, { cause: "turn" });
    const saved = events.find((event) => event.type === "checkpoint.saved");
    if (!saved) return;
    const all = saved.data.files.flatMap(({ path, oldPath }) =>
      oldPath === undefined ? path : [oldPath, path],
    );
    const { id: terminalId, by: editor } = this.#terminal;
    const paths = all.slice(0, TERMINAL_LIMITS.listedPaths);
    const edited: NewEvent = {
      type: "terminal.edited",
      data: { terminalId, editor, paths, count: all.length },
    };
    await this.#run.journal.append(all.length > 0 ? [edited, ...events] : events, blobs);
  }
}
