import type { SeenMessage } from "./types.ts";

/** Throws as the real services refuse: each call has its own id, and one result before anything else is said. */
export function checkHistory(messages: SeenMessage[]): void {
  if (messages.length === 0) throw new Error("at least one message is required");
  const used = new Set<string>();
  const open = new Set<string>();
  const requireResults = (): void => {
    if (open.size > 0) throw new Error(`calls were found without results immediately after: ${[...open]}`);
  };
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.callId)) throw new Error(`the result ${message.callId} follows no such call`);
      continue;
    }
    requireResults();
    for (const { id, name } of message.role === "assistant" ? message.calls : []) {
      if (used.has(id)) throw new Error(`call ids must be unique: ${id}`);
      if (!/^[\w-]{1,64}$/.test(name)) throw new Error(`the call ${id} has an invalid tool name`);
      used.add(id);
      open.add(id);
    }
  }
  requireResults();
}
