import type { TaskEvent } from "@nightjar/protocol";
import { PLAN_WORDS } from "../steps/plan-mode.ts";

/** What the model knows of plan mode, and how far it has got with a plan since a person last wrote. */
export class Planning {
  /** The latest note on the mode. Empty when the model may have forgotten it. */
  told: string | null = null;
  wentUnanswered = false;
  #approvalId: string | null = null;
  #wasNudged = false;

  /** The model knows to put its plan to a person, and has neither done so nor been reminded. */
  get needsNudge(): boolean {
    return this.told === PLAN_WORDS.entered && this.#approvalId === null && !this.#wasNudged;
  }

  apply({ type, data }: TaskEvent): void {
    switch (type) {
      case "message.sent":
        this.wentUnanswered = false;
        this.#approvalId = null;
        this.#wasNudged = false;
        break;
      case "context.added":
        if (data.kind === "mode") this.told = data.text;
        if (data.text === PLAN_WORDS.nudge) this.#wasNudged = true;
        break;
      case "context.compacted":
        if (this.told !== null && this.told !== PLAN_WORDS.left) this.told = "";
        break;
      case "approval.requested":
        if (data.request.kind === "plan") this.#approvalId = data.approvalId;
        break;
      case "approval.decided":
        if (data.approvalId === this.#approvalId) this.wentUnanswered = data.expired;
        break;
    }
  }
}
