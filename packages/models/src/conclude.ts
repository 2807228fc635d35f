import { type ModelConnection, type ReplyBlock, type StopReason, splitModelName } from "@nightjar/protocol";
import { isPrintedCall, withUniqueCallIds } from "./calls.ts";
import { isOwnServer } from "./describe.ts";
import type { Draft } from "./draft.ts";
import { DiagnosedError, excerptOf } from "./errors.ts";
import { estimateTokens, wasTruncated } from "./estimate.ts";
import { cutAtLoop } from "./looping.ts";
import type { ModelReply, ModelRequest } from "./model.ts";
import { totalInput } from "./usage.ts";

/** Gemini's endings that the SDK calls "other", as it does any word of a compatible server's that it does not know. */
const GEMINI_MISHAP = /^(OTHER|LANGUAGE|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS|MISSING_THOUGHT_SIGNATURE)$/;

function stopReasonOf({ finishReason }: Draft, blocks: ReplyBlock[]): StopReason {
  if (finishReason?.raw?.toUpperCase().startsWith("MALFORMED_")) {
    throw new DiagnosedError(
      "unusableReply",
      "The model wrote a reply or a tool call that its server could not read.",
    );
  }
  if (GEMINI_MISHAP.test(finishReason?.raw ?? "")) {
    const kind = finishReason?.raw === "MISSING_THOUGHT_SIGNATURE" ? "reasoningRejected" : "unusableReply";
    throw new DiagnosedError(kind, `The model's server ended its reply with ${finishReason?.raw}.`);
  }
  if (!finishReason || finishReason.unified === "error" || finishReason.raw === "error") {
    throw new DiagnosedError("unavailable", "The model's reply broke off before its end.");
  }
  if (finishReason.raw === "model_context_window_exceeded") {
    throw new DiagnosedError("contextOverflow", "The reply ran past the end of the model's context window.");
  }
  if (finishReason.unified === "length") return "outputLimit";
  if (finishReason.unified === "content-filter") return "refusal";
  // Some servers say "stop" after calls, and some announce calls that they never sent.
  return blocks.some((block) => block.type === "toolCall") ? "toolCalls" : "end";
}

function requireWholePrompt({ counts }: Draft, request: ModelRequest): void {
  if (!counts.input || !wasTruncated(request, totalInput(counts.input))) return;
  throw new DiagnosedError(
    "promptTruncated",
    `The server read ${totalInput(counts.input)} of about ${estimateTokens(request)} tokens and dropped the rest. ` +
      "Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH), and save that size with the model.",
  );
}

function emptyReplyError(stopReason: StopReason): DiagnosedError {
  if (stopReason === "refusal") return new DiagnosedError("invalidRequest", "The model declined to answer.");
  const cause =
    stopReason === "outputLimit"
      ? "reached its output limit before it gave any answer"
      : "sent an empty reply";
  return new DiagnosedError("unusableReply", `The model ${cause}.`);
}

/** Judges a stream that has ended, or was left in a loop. Throws if it holds no reply that can be used. */
export function conclude(
  { draft, wasLeftLooping }: { draft: Draft; wasLeftLooping: boolean },
  request: ModelRequest,
  connection: ModelConnection,
): Pick<ModelReply, "blocks" | "stopReason"> {
  const ending = wasLeftLooping ? "toolCalls" : stopReasonOf(draft, draft.blocks);
  const beforeLoop = ending === "refusal" ? undefined : cutAtLoop(draft.blocks);
  const stopReason = beforeLoop ? "toolCalls" : ending;
  if (splitModelName(connection.name).provider === "openai-compatible") requireWholePrompt(draft, request);
  // A refusal can stop in the middle of a call.
  const blocks = (beforeLoop ?? draft.blocks).filter(
    (block) => stopReason !== "refusal" || block.type !== "toolCall",
  );
  if (blocks.every((block) => block.type === "reasoning")) throw emptyReplyError(stopReason);
  const text = blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
  if (stopReason === "end" && isOwnServer(connection) && isPrintedCall(text, request)) {
    throw new DiagnosedError(
      "unusableReply",
      "The model printed a tool call as text instead of making it. If this goes on, its server lacks a tool-calling template or parser for it. " +
        `(It wrote: ${excerptOf(text, connection)})`,
    );
  }
  return { blocks: withUniqueCallIds(blocks, request.messages), stopReason };
}
