import type { HookPoint, HookVerdict, TaskEvent } from "@nightjar/protocol";
import type { HookOccasion } from "../add-on.ts";

type Source = Extract<HookOccasion, { point: "SessionStart" }>["source"];

/** What one agent's hooks have said, other than of a call, and what they are still to be told. */
export class HookState {
  /** Why a session starts that hooks have not heard of. */
  starting: Source | null = "startup";
  /** Since the model last replied. */
  readonly answers = new Map<HookPoint, HookVerdict>();
  /** By Stop hooks, since a person last wrote. */
  timesSentBack = 0;

  apply({ type, data }: TaskEvent): void {
    switch (type) {
      case "hooks.answered":
        this.answers.set(data.point, data);
        if (data.point === "SessionStart" || data.point === "SubagentStart") this.starting = null;
        if ((data.point === "Stop" || data.point === "SubagentStop") && data.decision === "deny")
          this.timesSentBack += 1;
        break;
      case "model.replied":
        this.starting = null;
        this.answers.clear();
        break;
      case "message.sent":
        this.timesSentBack = 0;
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
        break;
    }
  }
}
