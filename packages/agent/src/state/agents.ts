import { type EventOf, ROOT_AGENT, type TaskEvent } from "@nightjar/protocol";
import { AgentState } from "./agent-state.ts";

/** The API logs what people do under the root agent's id, and the worker so logs what befalls the sandbox. */
function concernsAll({ type, data }: TaskEvent): boolean {
  switch (type) {
    case "task.updated":
    case "message.sent":
    case "retry.requested":
    case "cancel.requested":
    case "approval.decided":
    case "approval.voided":
    case "notice":
    case "checkpoint.saved":
    case "worktree.saved":
    case "terminal.opened":
    case "terminal.started":
    case "terminal.edited":
    case "terminal.closed":
    case "task.restored":
      return true;
    case "context.added":
      return data.kind === "loss" || data.kind === "restart" || data.kind === "hidden";
    default:
      return false;
  }
}

/** Hands each event of a task's log to the agents that it concerns. */
export class Agents {
  readonly root: AgentState;

  constructor(created: EventOf<"task.created">) {
    this.root = new AgentState(created);
  }

  /** Parents come before their subagents. One is here until its call has a result, or its step is abandoned. */
  get all(): AgentState[] {
    const withBelow = (agent: AgentState): AgentState[] => [agent, ...agent.subagents.flatMap(withBelow)];
    return withBelow(this.root);
  }

  apply(event: TaskEvent): void {
    if (event.type === "subagent.started") {
      const parent = this.#find(event.data.parentId);
      const call = parent?.conversation.call(event.data.callId);
      if (parent && call) call.subagent = new AgentState(event, parent);
    } else if (concernsAll(event)) {
      for (const agent of this.all) agent.apply(event);
    } else if (event.type === "status.changed") {
      this.root.apply(event);
      // They outlast a failure, and the task's end is that of a terminal's hold on them too.
      for (const subagent of this.all.slice(1)) subagent.takeOver.apply(event);
    } else {
      this.#find(event.agentId)?.apply(event);
    }
  }

  #find(agentId: string): AgentState | undefined {
    return agentId === ROOT_AGENT ? this.root : this.all.find((agent) => agent.agentId === agentId);
  }
}
