import type { SeenMessage } from "./types.ts";
import {
  type Answer,
  type Conversation,
  dataFrame,
  deltaFrames,
  type Frame,
  MIDWAY,
  type Reply,
  seal,
  textOf,
  totalInputTokens,
  type Wire,
} from "./wire.ts";

interface Part {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id: string; name: string; args: unknown };
  functionResponse?: { id: string; response: { content: string }; parts?: unknown[] };
}

interface Body {
  model: string;
  systemInstruction?: { parts: Part[] };
  tools?: { functionDeclarations: { name: string }[] }[];
  contents: { role: "user" | "model"; parts: Part[] }[];
}

const FINISH_REASONS = { end: "STOP", toolCalls: "STOP", outputLimit: "MAX_TOKENS", refusal: "SAFETY" };
/** What Google documents for a call that another model made. */
const UNSIGNED = "skip_thought_signature_validator";

export function googleError(code: number, status: string, message: string, ...details: object[]): Answer {
  return { status: code, body: { error: { code, message, status, details } } };
}

function readUserPart({ text = "", functionResponse: result }: Part): SeenMessage {
  if (!result) return { role: "user", text };
  return {
    role: "tool",
    callId: result.id,
    text: result.response.content,
    hasImage: result.parts !== undefined,
  };
}

function readReply(parts: Part[], model: string): SeenMessage {
  const first = parts.find((part) => part.functionCall);
  if (
    first?.functionCall &&
    ![seal(model, first.functionCall.name), UNSIGNED].includes(first.thoughtSignature ?? "")
  )
    throw new Error("Function call is missing a thought_signature in functionCall parts.");
  return {
    role: "assistant",
    text: textOf(parts.filter((part) => !part.thought)),
    calls: parts.flatMap(({ functionCall: call }) =>
      call ? [{ id: call.id, name: call.name, input: call.args }] : [],
    ),
  };
}

/** Vertex has no call ids, and pairs calls and results by their order. */
function numberCalls(parts: Part[]): void {
  for (const kind of ["functionCall", "functionResponse"] as const) {
    const entries = parts.flatMap((part) => part[kind] ?? []);
    for (const [position, entry] of entries.entries()) entry.id ||= `call_${position}`;
  }
}

function read({ model, systemInstruction, tools = [], contents: sent }: Body): Conversation {
  const contents = structuredClone(sent);
  numberCalls(contents.flatMap(({ parts }) => parts));
  return {
    system: textOf(systemInstruction?.parts),
    tools: tools.flatMap((tool) => tool.functionDeclarations.map(({ name }) => name)),
    messages: contents.flatMap(({ role, parts }) =>
      role === "user" ? parts.map(readUserPart) : [readReply(parts, model)],
    ),
  };
}

function chunk(part: object, finishReason?: string, usageMetadata?: object): string {
  return dataFrame({
    candidates: [{ content: { role: "model", parts: [part] }, finishReason }],
    usageMetadata,
  });
}

function content(reply: Reply): Frame[] {
  return [
    ...deltaFrames(reply.reasoning ?? "", reply, (text) => chunk({ text, thought: true })),
    ...deltaFrames(reply.text ?? "", reply, (text) => chunk({ text })),
    // A call arrives whole, and only a reply's first is signed.
    ...reply.calls.flatMap(({ name, input }, position): Frame[] => [
      MIDWAY,
      chunk({
        functionCall: { name, args: JSON.parse(input) },
        thoughtSignature: position === 0 ? seal(reply.model, name) : undefined,
      }),
    ]),
  ];
}

function closing({ stop, usage, reasoning }: Reply): Frame[] {
  const thoughts = usage && reasoning ? Math.floor(usage.outputTokens / 2) : 0;
  // The prompt's count includes what was cached, and the candidates' leaves the thoughts out.
  const counts = usage && {
    promptTokenCount: totalInputTokens(usage),
    cachedContentTokenCount: usage.cacheReadTokens,
    candidatesTokenCount: usage.outputTokens - thoughts,
    thoughtsTokenCount: thoughts,
  };
  return [chunk({ text: "" }, FINISH_REASONS[stop], counts ?? undefined)];
}

export const geminiWire: Wire = {
  protocol: "gemini",
  read,
  opening: () => [],
  content,
  closing,
  keepAlive: "\n",
  errorBody: ({ message }) => googleError(400, "INVALID_ARGUMENT", message).body,
  errorEvent: ({ message }) => dataFrame(googleError(503, "UNAVAILABLE", message).body),
  overflow: (tokens, contextTokens) => ({
    type: "INVALID_ARGUMENT",
    message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${contextTokens}).`,
  }),
};
