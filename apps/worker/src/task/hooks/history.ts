import type { AgentLog } from "@nightjar/agent";
import type { EventData, EventType, HookPoint, NewEvent } from "@nightjar/protocol";

/** After one of these the loop has moved on, so that the same input is a new occasion. */
const MOVES_ON: ReadonlySet<EventType> = new Set<EventType>([
  "hooks.answered",
  "message.prepared",
  "model.replied",
  "tool.finished",
  "context.compacted",
  "turn.finished",
]);

/** How hooks ended on this occasion before a crash, a move or a wait broke it off. The latest come first. */
export function earlierRuns({ events, agentId }: AgentLog, point: HookPoint): EventData<"hook.finished">[] {
  const runs: EventData<"hook.finished">[] = [];
  for (let at = events.length - 1; at >= 0; at--) {
    const event = events[at];
    // A new sandbox has nothing of what SessionStart hooks had set up.
    if (!event || (point === "SessionStart" && event.type === "sandbox.started")) break;
    if (event.agentId !== agentId) continue;
    if (MOVES_ON.has(event.type)) break;
    if (event.type === "hook.finished") runs.push(event.data);
  }
  return runs;
}

/** The ends of the runs that an earlier lease started and never finished. */
export function abandonedRuns({ events, agentId }: AgentLog): NewEvent[] {
  const open = new Map<string, EventData<"hook.started">>();
  for (const { type, data, agentId: of } of events) {
    if (of === agentId && type === "hook.started") open.set(data.key, data);
    if (of === agentId && type === "hook.finished") open.delete(data.key);
  }
  const output = "Its worker let go of the task before it had ended.";
  return [...open.values()].map(({ statusMessage: _over, ...run }) => ({
    type: "hook.finished",
    data: { ...run, outcome: "interrupted", output, effect: {}, durationMs: 0 },
  }));
}
