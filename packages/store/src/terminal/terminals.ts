import { type Actor, hasEnded, isSameActor, restoredTo, type Task, waitsForBatch } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Basics } from "../basics.ts";
import { ConflictError } from "../errors.ts";
import type { LockedLog } from "../log/locked-log.ts";
import { wake } from "../log/log-writer.ts";

function openIn(log: LockedLog, by: Actor): void {
  const { terminal, status, reason } = log.progress;
  if (terminal?.isHandedBack)
    throw new ConflictError("The last terminal is still closing. Try again shortly.");
  if (terminal && isSameActor(terminal.by, by)) return;
  if (terminal) throw new ConflictError(`${terminal.by.name} has a terminal open on this task.`);
  if (waitsForBatch(log.progress))
    throw new ConflictError("The task waits for its batch. Open a terminal once the batch has let it go on.");
  const endedAs = hasEnded(status) ? { status, reason } : undefined;
  log.append({ type: "terminal.opened", data: { terminalId: newId(), by, endedAs } });
  wake(log);
}

function handBackIn(log: LockedLog, by: Actor): void {
  const { terminal, status, endedAs } = log.progress;
  if (!terminal || terminal.isHandedBack) return;
  const { id: terminalId } = terminal;
  log.append({ type: "terminal.handedBack", data: { terminalId, by } });
  // Otherwise a worker closes it, once it has saved the edits.
  if (status === "running" || terminal.hasStarted) return;
  const message = `${by.name} closed the terminal before it had started.`;
  log.append({
    type: "terminal.closed",
    data: { terminalId, by: terminal.by, cause: "handedBack", message, paths: [] },
  });
  if (endedAs) log.append(...restoredTo(endedAs));
}

/** Taking a task's sandbox over, and handing it back. Doing either twice changes nothing. */
export class Terminals {
  readonly #basics: Basics;

  constructor(basics: Basics) {
    this.#basics = basics;
  }

  async open(taskId: string, by: Actor): Promise<Task> {
    const { tasks, writer } = this.#basics;
    if ((await tasks.get(taskId)).kind !== "task")
      throw new ConflictError("A rehearsal has no terminal. Start a task, and open one there.");
    await writer.change(taskId, (log) => openIn(log, by));
    return tasks.get(taskId);
  }

  async handBack(taskId: string, by: Actor): Promise<Task> {
    const { tasks, writer } = this.#basics;
    await writer.change(taskId, (log) => handBackIn(log, by));
    return tasks.get(taskId);
  }
}
