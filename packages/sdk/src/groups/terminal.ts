import type { Task, TerminalAddress } from "@nightjar/protocol";
import { AttachedTerminal, type TerminalListener } from "../attached-terminal.ts";
import { type CreateOptions, route } from "../http.ts";
import { Group } from "./group.ts";

export class TerminalCalls extends Group {
  /** The reply's `terminal` has the id to attach to. */
  openTerminal(taskId: string, options?: CreateOptions): Promise<Task> {
    return this.http.create(route`/tasks/${taskId}/terminal`, undefined, options);
  }

  handBackTerminal(taskId: string, options?: CreateOptions): Promise<Task> {
    return this.http.create(route`/tasks/${taskId}/terminal/hand-back`, undefined, options);
  }

  /** Only for the person who opened it. The task's log says when it has closed. */
  attach(address: TerminalAddress, listener: TerminalListener): AttachedTerminal {
    return new AttachedTerminal(this.http.connect(listener), address, listener);
  }
}
