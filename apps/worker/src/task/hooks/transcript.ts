import type { Surroundings } from "@nightjar/agent";
import type { ReplyBlock, TaskEvent } from "@nightjar/protocol";
import { HOOKS_DIR, offerFile } from "./files.ts";

const MAX_TRANSCRIPT_CHARS = 8_000_000;

export function transcriptPath(agentId: string): string {
  return `${HOOKS_DIR}/${agentId.replace(/[^\w-]/g, "_")}.jsonl`;
}

function inputOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}

function contentOf(block: ReplyBlock): object[] {
  if (block.type === "toolCall")
    return [{ type: "tool_use", id: block.callId, name: block.name, input: inputOf(block.input) }];
  return block.type === "text" ? [{ type: "text", text: block.text }] : [];
}

function messageOf({ type, data }: TaskEvent): { role: string; content: unknown } | null {
  if (type === "message.sent") return { role: "user", content: data.text };
  if (type === "model.replied") return { role: "assistant", content: data.blocks.flatMap(contentOf) };
  if (type !== "tool.finished") return null;
  const result = { type: "tool_result", tool_use_id: data.callId, content: data.text };
  return { role: "user", content: [{ ...result, is_error: data.outcome !== "ok" }] };
}

/** The agent's latest messages, a line each, in the shape that hooks are written for. */
export async function writeTranscript({ log, sandbox }: Surroundings): Promise<void> {
  const lines: string[] = [];
  let roomChars = MAX_TRANSCRIPT_CHARS;
  for (const event of log.events.toReversed()) {
    const message = event.agentId === log.agentId && messageOf(event);
    if (!message) continue;
    const line = log.mask(
      JSON.stringify({ type: message.role, message, timestamp: event.at, sessionId: log.taskId }),
    );
    roomChars -= line.length;
    if (roomChars < 0) break;
    lines.push(`${line}\n`);
  }
  await offerFile(sandbox, transcriptPath(log.agentId), lines.reverse().join(""));
}
