import type { SessionUpdate, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import {
  type EventData,
  type EventOf,
  hasEnded,
  type LiveChunk,
  ROOT_AGENT,
  SUBJECT_WORDS,
  type TaskEvent,
  unwrapped,
} from "@nightjar/protocol";
import { PrintableStream, printable } from "../terminal.ts";
import { output } from "./content.ts";
import { describeCall, describeResult, title, toolCallIdOf } from "./tool-calls.ts";

/** An update replaces a call's content, so each piece of live output sends this much again. */
const LIVE_OUTPUT_CHARS = 4000;
const CHANNELS = ["reasoning", "text"] as const;
const CHUNK_OF = { text: "agent_message_chunk", reasoning: "agent_thought_chunk" } as const;
const ASKING = { host: "Allow network access", push: "Push the branch" } as const;

type Channel = keyof typeof CHUNK_OF;

/** Turns a task's events and live text into what an editor shows. */
export class Updates {
  readonly #root: string;
  readonly #send: (update: SessionUpdate) => void;
  /** Of the root agent's reply that is being written. */
  readonly #streamed: Record<Channel, string> = { text: "", reasoning: "" };
  readonly #cleaners = { text: new PrintableStream(), reasoning: new PrintableStream() };
  /** The calls that have not finished, with the end of their live output. */
  readonly #open = new Map<string, string>();
  /** The tool call that stands for a setup, a check or an approval. */
  readonly #standIns = new Map<string, string>();
  #last: SessionUpdate["sessionUpdate"] | undefined;

  constructor(root: string, send: (update: SessionUpdate) => void) {
    this.#root = root;
    this.#send = (update) => {
      this.#last = update.sessionUpdate;
      send(update);
    };
  }

  /** The service's own words, as a paragraph. */
  say(text: string): void {
    this.#write("text", printable(text), true);
  }

  toolCallOf(approvalId: string): string {
    return this.#standIns.get(approvalId) ?? approvalId;
  }

  live({ channel, agentId = ROOT_AGENT, callId, offset, text }: LiveChunk): void {
    if (channel === "text" || channel === "reasoning") {
      // After a gap, the rest comes with the whole reply.
      const seen = this.#streamed[channel].length - offset;
      if (agentId !== ROOT_AGENT || seen < 0) return;
      this.#write(channel, this.#cleaners[channel].write(text.slice(seen)), this.#streamed[channel] === "");
      this.#streamed[channel] += text.slice(seen);
      return;
    }
    const toolCallId = callId ? toolCallIdOf(agentId, callId) : this.#standIns.get(channel);
    if (!toolCallId || !this.#open.has(toolCallId)) return;
    const tail = `${offset === 0 ? "" : this.#open.get(toolCallId)}${text}`.slice(-LIVE_OUTPUT_CHARS);
    this.#open.set(toolCallId, tail);
    this.#update({ toolCallId, content: output(tail) });
  }

  see(event: TaskEvent): void {
    const { type, data, agentId, seq } = event;
    switch (type) {
      case "message.sent": {
        const text = [data.text, ...(data.attachments ?? []).map(({ name }) => `Attached: ${name}`)].join(
          "\n",
        );
        this.#send({ sessionUpdate: "user_message_chunk", content: { type: "text", text: printable(text) } });
        break;
      }
      case "model.replied":
        this.#reply(event);
        break;
      case "model.failed":
        if (agentId === ROOT_AGENT) this.#endReply();
        if (data.retryAt) this.say(`The model's reply failed, and is asked for again. ${data.message}`);
        break;
      case "tool.started":
        this.#update({
          toolCallId: toolCallIdOf(agentId, data.callId),
          ...describeCall(this.#root, data),
          status: "in_progress",
        });
        break;
      case "tool.finished":
        this.#update({ toolCallId: toolCallIdOf(agentId, data.callId), ...describeResult(this.#root, data) });
        if (agentId === ROOT_AGENT) this.#plan(data);
        break;
      case "setup.started":
        this.#command("setup", seq, `Set up: ${data.command}`);
        break;
      case "check.started":
        this.#command("check", seq, `Check${data.on ? ` ${SUBJECT_WORDS[data.on]}` : ""}: ${data.command}`);
        break;
      case "setup.finished":
      case "check.finished":
        this.#finish(type === "setup.finished" ? "setup" : "check", data.exitCode === 0, data.output);
        break;
      case "approval.requested":
        this.#approval(event);
        break;
      case "approval.decided":
      case "approval.voided": {
        const allowed = type === "approval.decided" && data.decision === "allow";
        if (this.toolCallOf(data.approvalId) === data.approvalId) this.#finish(data.approvalId, allowed, "");
        break;
      }
      case "notice":
        if (data.level === "warning") this.say(data.message);
        break;
      case "task.rewound":
        this.say("The task was rewound to an earlier step.");
        break;
      case "status.changed":
        this.#status(data);
        break;
    }
  }

  #status({ status, reason }: EventData<"status.changed">): void {
    if (status === "running") return;
    this.#endReply();
    if (hasEnded(status)) {
      for (const toolCallId of this.#open.keys()) this.#update({ toolCallId, status: "failed" });
    } else if (reason && reason.code !== "approval") this.say(reason.message);
  }

  #write(channel: Channel, text: string, isNew: boolean): void {
    if (text === "") return;
    const sessionUpdate = CHUNK_OF[channel];
    // Editors join chunks that follow each other.
    const gap = isNew && this.#last === sessionUpdate ? "\n\n" : "";
    this.#send({ sessionUpdate, content: { type: "text", text: gap + text } });
  }

  #reply({ agentId, data }: EventOf<"model.replied">): void {
    if (agentId === ROOT_AGENT) {
      for (const channel of CHANNELS) {
        const whole = data.blocks.map((block) => (block.type === channel ? block.text : "")).join("");
        const shown = whole.startsWith(this.#streamed[channel]) ? this.#streamed[channel].length : 0;
        const cleaner = this.#cleaners[channel];
        this.#write(channel, cleaner.write(whole.slice(shown)) + cleaner.end(), shown === 0);
      }
      this.#endReply();
    }
    for (const block of data.blocks) {
      if (block.type !== "toolCall") continue;
      const toolCallId = toolCallIdOf(agentId, block.callId);
      this.#start({ toolCallId, ...describeCall(this.#root, unwrapped(block)), status: "pending" });
    }
  }

  #endReply(): void {
    for (const channel of CHANNELS) {
      this.#streamed[channel] = "";
      this.#cleaners[channel].end();
    }
  }

  #plan({ details }: EventData<"tool.finished">): void {
    if (details?.kind !== "todos") return;
    const entries = details.todos.map(({ content, status }) => ({
      content: printable(content),
      status,
      priority: "medium" as const,
    }));
    this.#send({ sessionUpdate: "plan", entries });
  }

  #approval({ agentId, data: { approvalId, request } }: EventOf<"approval.requested">): void {
    // The call that needed a host has already finished, and a push has none.
    if (request.kind === "host" || request.kind === "push") {
      const kind = request.kind === "host" ? "fetch" : "other";
      this.#start({ toolCallId: approvalId, title: ASKING[request.kind], kind, status: "pending" });
    } else this.#standIns.set(approvalId, toolCallIdOf(agentId, request.callId));
  }

  #command(key: string, seq: number, text: string): void {
    const toolCallId = `${key}:${seq}`;
    this.#standIns.set(key, toolCallId);
    this.#start({ toolCallId, title: title(text), kind: "execute", status: "in_progress" });
  }

  #finish(key: string, ok: boolean, text: string): void {
    const toolCallId = this.#standIns.get(key) ?? key;
    this.#update({ toolCallId, status: ok ? "completed" : "failed", ...(text && { content: output(text) }) });
  }

  #start(call: ToolCall): void {
    this.#open.set(call.toolCallId, "");
    this.#send({ sessionUpdate: "tool_call", ...call });
  }

  #update(update: ToolCallUpdate): void {
    if (!this.#open.has(update.toolCallId)) return;
    if (update.status === "completed" || update.status === "failed") this.#open.delete(update.toolCallId);
    this.#send({ sessionUpdate: "tool_call_update", ...update });
  }
}
