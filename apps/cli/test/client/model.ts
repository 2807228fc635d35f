import type { ModelScript, ScriptedReply } from "@nightjar/testing/model-server";

/** Plays the replies that are listed under words of the latest prompt, and then says that it is done. */
export function scriptOf(plays: Record<string, ScriptedReply[]>): ModelScript {
  const playIn = (text: string): ScriptedReply[] | undefined =>
    Object.entries(plays).find(([words]) => text.includes(words))?.[1];
  return ({ messages }) => {
    const at = messages.findLastIndex(({ role, text }) => role === "user" && playIn(text));
    const replies = messages.slice(at).filter(({ role }) => role === "assistant").length;
    return playIn(messages[at]?.text ?? "")?.[replies] ?? { text: "Done." };
  };
}

export function call(name: string, input: object, text?: string): ScriptedReply {
  return { text, calls: [{ name, input }] };
}

export function modelVariables({ url }: { url: string }): Record<string, string> {
  return { NIGHTJAR_MODEL: "openai-compatible/scripted", NIGHTJAR_MODEL_URL: url };
}
