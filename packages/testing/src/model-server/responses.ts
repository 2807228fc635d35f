import type { SeenMessage } from "./types.ts";
import {
  type Call,
  type Conversation,
  deltaFrames,
  eventFrame,
  type Frame,
  nonBlank,
  openAiErrorBody,
  type Reply,
  seal,
  textOf,
  totalInputTokens,
  type Wire,
} from "./wire.ts";

type Content = string | { type: string; text?: string }[];

type Item =
  | { type?: "message"; role: "system" | "developer" | "user" | "assistant"; content: Content }
  | { type: "reasoning"; summary: { text: string }[]; encrypted_content?: string }
  | { type: "function_call"; call_id: string; name: string; arguments: string }
  | { type: "function_call_output"; call_id: string; output: Content };

interface Body {
  model: string;
  tools?: { name: string }[];
  input: Item[];
}

const MAX_CALL_ID_CHARS = 64;
const INCOMPLETE_REASONS = {
  end: null,
  toolCalls: null,
  outputLimit: "max_output_tokens",
  refusal: "content_filter",
};

/** One reply arrives as several items. */
function currentReply(messages: SeenMessage[]): Extract<SeenMessage, { role: "assistant" }> {
  const last = messages.at(-1);
  if (last?.role === "assistant") return last;
  messages.push({ role: "assistant", text: "", calls: [] });
  return currentReply(messages);
}

function read({ model, tools = [], input }: Body): Conversation {
  const messages: SeenMessage[] = [];
  let system = "";
  for (const item of input) {
    if (item.type === "reasoning") {
      if (item.encrypted_content !== seal(model, textOf(item.summary))) {
        throw new Error("The encrypted content could not be verified.");
      }
    } else if (item.type === "function_call") {
      if (item.call_id.length > MAX_CALL_ID_CHARS) throw new Error("Invalid 'call_id': string too long.");
      currentReply(messages).calls.push({
        id: item.call_id,
        name: item.name,
        input: JSON.parse(item.arguments),
      });
    } else if (item.type === "function_call_output") {
      const hasImage = Array.isArray(item.output) && item.output.some((part) => part.type === "input_image");
      messages.push({ role: "tool", callId: item.call_id, text: textOf(item.output), hasImage });
    } else {
      const text = nonBlank(textOf(item.content));
      if (item.role === "user") messages.push({ role: "user", text });
      else if (item.role === "assistant") currentReply(messages).text += text;
      else system += text;
    }
  }
  return { system, tools: tools.map((tool) => tool.name), messages };
}

function itemFrames(index: number, added: object, deltas: Frame[], done: object): Frame[] {
  return [
    eventFrame("response.output_item.added", { output_index: index, item: added }),
    ...deltas,
    eventFrame("response.output_item.done", { output_index: index, item: { ...added, ...done } }),
  ];
}

function reasoningFrames(text: string, reply: Reply, index: number): Frame[] {
  const place = { item_id: `rs_${reply.id}`, output_index: index, summary_index: 0 };
  const deltas = [
    eventFrame("response.reasoning_summary_part.added", place),
    ...deltaFrames(text, reply, (delta) =>
      eventFrame("response.reasoning_summary_text.delta", { ...place, delta }),
    ),
    eventFrame("response.reasoning_summary_part.done", place),
  ];
  const done = { summary: [{ type: "summary_text", text }], encrypted_content: seal(reply.model, text) };
  return itemFrames(index, { type: "reasoning", id: place.item_id, summary: [] }, deltas, done);
}

function textFrames(text: string, reply: Reply, index: number): Frame[] {
  const place = { item_id: `msg_${reply.id}`, output_index: index, content_index: 0 };
  const deltas = deltaFrames(text, reply, (delta) =>
    eventFrame("response.output_text.delta", { ...place, delta }),
  );
  const added = { type: "message", id: place.item_id, role: "assistant", content: [] };
  return itemFrames(index, added, deltas, { content: [{ type: "output_text", text, annotations: [] }] });
}

function callFrames({ id, name, input }: Call, reply: Reply, index: number): Frame[] {
  const place = { item_id: `fc_${reply.id}_${index}`, output_index: index };
  const deltas = deltaFrames(input, reply, (delta) =>
    eventFrame("response.function_call_arguments.delta", { ...place, delta }),
  );
  const added = { type: "function_call", id: place.item_id, call_id: id, name, arguments: "" };
  const isCut = reply.stop === "outputLimit" && reply.calls.at(-1)?.id === id;
  return itemFrames(index, added, deltas, { arguments: input, status: isCut ? "incomplete" : "completed" });
}

function content(reply: Reply): Frame[] {
  let index = 0;
  return [
    ...(reply.reasoning === undefined ? [] : reasoningFrames(reply.reasoning, reply, index++)),
    ...(reply.text === undefined ? [] : textFrames(reply.text, reply, index++)),
    ...reply.calls.flatMap((call) => callFrames(call, reply, index++)),
  ];
}

function closing({ id, stop, usage }: Reply): Frame[] {
  const reason = INCOMPLETE_REASONS[stop];
  const counts = usage && {
    input_tokens: totalInputTokens(usage),
    input_tokens_details: {
      cached_tokens: usage.cacheReadTokens,
      cache_write_tokens: usage.cacheWriteTokens,
    },
    output_tokens: usage.outputTokens,
  };
  const response = { id: `resp_${id}`, incomplete_details: reason && { reason }, usage: counts };
  return [eventFrame(reason ? "response.incomplete" : "response.completed", { response })];
}

export const responsesWire: Wire = {
  protocol: "responses",
  read,
  opening: ({ id, model }) =>
    ["response.created", "response.in_progress"].map((type) =>
      eventFrame(type, { response: { id: `resp_${id}`, created_at: 0, model } }),
    ),
  content,
  closing,
  keepAlive: eventFrame("keepalive"),
  errorBody: openAiErrorBody,
  errorEvent: (error) => eventFrame("error", { sequence_number: 0, ...openAiErrorBody(error) }),
  overflow: () => ({
    type: "context_length_exceeded",
    message: "Your input exceeds the context window of this model. Please adjust your input and try again.",
  }),
};
