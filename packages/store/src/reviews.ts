import { hasEnded } from "@nightjar/protocol";
import type { LogWriter } from "./log/log-writer.ts";

/** What happens to a task's branch once it has been delivered. */
export class Reviews {
  readonly #writer: LogWriter;

  constructor(writer: LogWriter) {
    this.#writer = writer;
  }

  /**
   * Notes the branch's tip, which was read while `delivered` was the task's last commit. True when that is news.
   * A task that has not ended may have pushed it itself.
   */
  async noteTip(taskId: string, delivered: string, tip: string): Promise<boolean> {
    const { appended } = await this.#writer.change(taskId, (log) => {
      const { status, commit, movedTo } = log.progress;
      if (hasEnded(status) && commit === delivered && tip !== (movedTo ?? commit))
        log.append({ type: "branch.moved", data: { commit: tip } });
    });
    return appended.length > 0;
  }
}
