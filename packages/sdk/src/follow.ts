import type { LiveChunk, Task, TaskEvent } from "@nightjar/protocol";
import type { ClientOptions } from "./http.ts";
import { Connection, type ConnectionListener, type Following } from "./socket.ts";
import { StreamFilter } from "./streams.ts";

export interface TaskFollower extends ConnectionListener {
  /** The last `seq` already seen. By default the log is replayed from its start. */
  after?: number;
  /** In order, without gaps or repeats. Ignore the types that you do not know. */
  onEvents(events: TaskEvent[]): void;
  /** Never repeats text. `offset` jumps when the service no longer had what came before it. */
  onLive?(chunk: LiveChunk): void;
}

export interface TaskWatcher extends ConnectionListener {
  /** A task, never a rehearsal, was made or its status changed. Nothing is replayed: read the list again on each `live`. */
  onTask(task: Task): void;
}

export function followTask(options: ClientOptions, taskId: string, follower: TaskFollower): Following {
  const connection = new Connection(options, follower);
  const streams = new StreamFilter();
  let cursor = follower.after ?? 0;

  function subscribe(): void {
    connection.socket.emit("subscribe", { taskId, after: cursor }, (reply) => {
      if (reply.ok) connection.report("live");
      else connection.refused(reply.message);
    });
  }

  connection.socket.on("connect", subscribe);
  connection.socket.on("events", (eventsTaskId, events) => {
    const [first, ...rest] = events.filter((event) => event.seq > cursor);
    if (eventsTaskId !== taskId || !first) return;
    if (first.seq !== cursor + 1) {
      subscribe();
      return;
    }
    const unseen = [first, ...rest];
    for (const event of unseen) streams.see(event);
    cursor += unseen.length;
    follower.onEvents(unseen);
  });
  connection.socket.on("live", (chunk) => {
    const unseen = chunk.taskId === taskId ? streams.unseen(chunk) : null;
    if (unseen) follower.onLive?.(unseen);
  });
  return connection;
}

export function watchTasks(options: ClientOptions, watcher: TaskWatcher): Following {
  const connection = new Connection(options, watcher);
  connection.socket.on("connect", () => connection.report("live"));
  connection.socket.on("task", (task) => watcher.onTask(task));
  return connection;
}
