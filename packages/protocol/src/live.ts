import { z } from "zod";
import type { TaskEvent } from "./events.ts";
import { Id, Seq } from "./primitives.ts";
import type { Task } from "./tasks.ts";
import type { TerminalAddress, TerminalFrame, TerminalInput } from "./terminal/frames.ts";

/** A piece of streamed text or output. It is not stored: the event that ends the stream holds the whole. */
export const LiveChunk = z.object({
  taskId: Id,
  /** `text` and `reasoning` end at `model.replied` or `model.failed`; the others at their `.finished` event. */
  channel: z.enum(["text", "reasoning", "tool", "setup", "check"]),
  callId: z.string().optional(),
  /** Only for a subagent's stream. */
  agentId: z.string().optional(),
  /** The log's last `seq` when the stream began. With the agent, channel and call, it names the stream. */
  afterSeq: Seq,
  /** Where `text` starts in the stream, in UTF-16 units, so that a repeat can be dropped. */
  offset: z.int().min(0),
  text: z.string(),
});
export type LiveChunk = z.infer<typeof LiveChunk>;

export const SOCKET_PATH = "/api/v1/socket";

export const Subscription = z.strictObject({ taskId: Id, after: Seq });
export type Subscription = z.infer<typeof Subscription>;
export type SubscriptionReply = { ok: true } | { ok: false; message: string };

export interface ClientMessages {
  /** Replays the events after `after`, then the streams in progress, then follows. Send it on every connect. */
  subscribe(subscription: Subscription, reply: (result: SubscriptionReply) => void): void;
  unsubscribe(taskId: string): void;
  /** A socket has one terminal at a time. Send it on every connect. */
  attachTerminal(address: TerminalAddress, reply: (result: SubscriptionReply) => void): void;
  terminalInput(input: TerminalInput): void;
}

export interface ServerMessages {
  /** In order and without gaps. */
  events(taskId: string, events: TaskEvent[]): void;
  live(chunk: LiveChunk): void;
  /** Sent to the sockets of its team when a task is made or its status changes. */
  task(task: Task): void;
  terminalFrame(frame: TerminalFrame): void;
}
