import { estimateTokens, type Model } from "@nightjar/models";
import type { Note } from "../state/conversation.ts";
import { inputBudget } from "./window.ts";

/** A message is blamed only if it takes this share of all that cannot be summarised. */
const BLAMED_SHARE = 0.25;

export interface Misfit {
  /** The whole request. */
  tokens: number;
  /** The prompt, tools, instructions and people's messages, which no summary replaces. */
  fixedTokens: number;
  /** The most that those may take, if the steps are still to be summarised. */
  fixedRoom: number;
  messages: Note[];
  /** The provider refused it, so the window that is set is wrong. */
  wasRefused: boolean;
}

function tokensOf({ text }: Note): number {
  return estimateTokens({ system: "", tools: [], messages: [{ role: "user", text }] });
}

function figure(count: number): string {
  return Math.floor(count).toLocaleString("en-US");
}

function roomInWords(model: Model, { tokens, wasRefused }: Misfit): string {
  const window = `${figure(model.contextTokens)}-token window`;
  return wasRefused
    ? `its server refused about ${figure(tokens)} tokens, though it is set to have a ${window}.`
    : `it takes about ${figure(tokens)} tokens, and the ${window} has room for ${figure(inputBudget(model))}, ` +
        `since ${figure(model.maxOutputTokens)} are kept for the reply.`;
}

function causeInWords({ fixedTokens, fixedRoom, messages }: Misfit): string {
  const otherwise = "choose a model with a larger window, or correct that setting.";
  const isToBlame = (tokens: number): boolean =>
    tokens >= fixedTokens * BLAMED_SHARE && fixedTokens - tokens <= fixedRoom;
  const [longest] = messages.toSorted((a, b) => tokensOf(b) - tokensOf(a));
  if (longest && isToBlame(tokensOf(longest))) {
    const size = `${figure(longest.text.length)} characters`;
    return longest === messages[0]
      ? `The cause is the task's prompt, of ${size}. Start a task with a shorter one, ${otherwise}`
      : `The cause is your message of ${size}, which every later request holds too. ` +
          `Rewind to before it and send less, ${otherwise}`;
  }
  if (isToBlame(messages.reduce((sum, message) => sum + tokensOf(message), 0))) {
    return (
      `The cause is your ${messages.length} messages, which are kept word for word. ` +
      `Rewind to before some of them, ${otherwise}`
    );
  }
  return `The system prompt, tools and instructions leave too little of it, so ${otherwise}`;
}

/** Why no compaction can make a request fit, and what a person can do about it. */
export function explainMisfit(model: Model, misfit: Misfit): string {
  return `The request cannot be made to fit ${model.name}: ${roomInWords(model, misfit)} ${causeInWords(misfit)}`;
}
