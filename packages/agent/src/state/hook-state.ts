import type { EventData, HookPoint, HookVerdict, TaskEvent } from "@nightjar/protocol";
import type { HookOccasion } from "../add-on.ts";
import { refusedMessage } from "../wording.ts";
import type { Conversation } from "./conversation.ts";

type Source = Extract<HookOccasion, { point: "SessionStart" }>["source"];

/** Notes that ask for more work, even of an agent that a hook has stopped. */
const HAND_BACKS = new Set<EventData<"context.added">["kind"]>(["repair", "markers", "withheld", "merge"]);

/** What one agent's hooks have said, and what they are still to be told. */
export class HookState {
  /** Why a session starts that hooks have not heard of. */
  starting: Source | null = "startup";
  /** Since the model last replied. */
  readonly answers = new Map<HookPoint, HookVerdict>();
  /** By Stop hooks, since a person last wrote. */
  timesSentBack = 0;
  /** The summary with which a hook has ended the agent's work. */
  stopped: string | null = null;
  /** It was stopped because its only message was refused, so it has done nothing that could count as done. */
  isRefused = false;
  readonly #conversation: Conversation;
  /** The model has replied in this turn. */
  #isAtWork = false;

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  apply({ type, data }: TaskEvent): void {
    switch (type) {
      case "hooks.answered":
        this.#noteAnswer(data);
        break;
      case "message.prepared":
        this.#conversation.prepareMessage(data);
        if (data.refused !== undefined && !this.#isAtWork && this.#conversation.unread.length === 0) {
          this.stopped = refusedMessage(data.refused);
          this.isRefused = true;
        }
        break;
      case "context.added":
        if (HAND_BACKS.has(data.kind)) this.stopped = null;
        break;
      case "model.replied":
        this.starting = null;
        this.answers.clear();
        this.#isAtWork = true;
        this.isRefused = false;
        break;
      case "status.changed":
        if (data.status === "cancelled") this.#isAtWork = false;
        break;
      case "turn.finished":
      case "task.rewound":
      case "update.requested":
        this.#isAtWork = false;
        this.isRefused = false;
        break;
      case "message.sent":
        this.timesSentBack = 0;
        this.isRefused = false;
        break;
      case "sandbox.started":
        this.starting ??= "resume";
        break;
      case "context.compacted":
        this.starting ??= "compact";
        this.answers.delete("PreCompact");
        break;
      case "task.forked":
        this.starting = "fork";
        this.#isAtWork = false;
        break;
    }
  }

  #noteAnswer(answer: EventData<"hooks.answered">): void {
    const { point, decision, stop } = answer;
    const isStart = point === "SessionStart" || point === "SubagentStart";
    this.answers.set(point, answer);
    this.#conversation.noteHooks(answer);
    if (isStart) this.starting = null;
    if ((point === "Stop" || point === "SubagentStop") && decision === "deny") this.timesSentBack += 1;
    // A message that came in meanwhile is still answered.
    if (isStart || this.#conversation.unread.length === 0) this.stopped = stop ?? this.stopped;
  }
}
