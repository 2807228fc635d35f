import type { Task, TaskEvent } from "@nightjar/protocol";
import type { Database } from "../database.ts";
import { toEvent } from "../log/read.ts";

function wasPushedLate({ commit, pullRequest }: Task, events: TaskEvent[]): boolean {
  const push = events.find(({ type, data }) => type === "delivery.finished" && data.commit === commit);
  const saves = events.filter((event) => event.type === "pullRequest.saved");
  const lastUnlike = saves.findLastIndex(
    ({ data }) => data.number !== pullRequest?.number || data.state !== pullRequest.state,
  );
  const end = saves[lastUnlike + 1];
  return push !== undefined && end !== undefined && push.seq > end.seq;
}

/** The tasks whose commit came after their pull request was merged or closed, and so is not in it. */
export async function readLatePushes(db: Database, tasks: Task[]): Promise<Set<Task>> {
  const ended = tasks.filter(
    ({ commit, pullRequest }) => commit && pullRequest && pullRequest.state !== "open",
  );
  const rows = await db.event.findMany({
    where: {
      taskId: { in: ended.map(({ id }) => id) },
      type: { in: ["delivery.finished", "pullRequest.saved"] },
    },
    orderBy: { seq: "asc" },
  });
  const eventsOf = Map.groupBy(rows, ({ taskId }) => taskId);
  return new Set(ended.filter((task) => wasPushedLate(task, (eventsOf.get(task.id) ?? []).map(toEvent))));
}
