import type { ModelScript, ScriptedCall, ScriptedReply } from "@nightjar/testing/model-server";

/** The model's replies to each message that a person may send, in order. `MODEL: message` overrides them for one model. */
export type Replies = Map<string, ScriptedReply[]>;

export const COMPACTION_SUMMARY = "The earlier steps printed numbers.";

export const CLASSIFIER_REASON = "It serves what was asked for.";

/** Answers from the request alone, so that a rewind, a fork or a retry needs no bookkeeping. */
export function scriptOf(replies: Replies): ModelScript {
  return ({ model, messages, tools }) => {
    if (messages[0]?.text.startsWith('{"fromPeople":'))
      return { text: JSON.stringify({ decision: "allow", reason: CLASSIFIER_REASON }) };
    if (tools.length === 0) return { text: COMPACTION_SUMMARY };
    let given = 0;
    for (const { role, text } of messages.toReversed()) {
      if (role === "assistant") given += 1;
      const known = role === "user" ? [...replies.keys()].filter((said) => text.includes(said)) : [];
      const [latest] = known.sort((a, b) => text.lastIndexOf(b) - text.lastIndexOf(a));
      if (latest === undefined) continue;
      const reply = (replies.get(`${model}: ${latest}`) ?? replies.get(latest))?.[given];
      if (!reply) throw new Error(`"${latest}" has no reply number ${given + 1}`);
      return reply;
    }
    throw new Error("No message in the request has replies");
  };
}

export function bash(command: string): ScriptedCall {
  return { name: "Bash", input: { command } };
}

export function read(path: string): ScriptedCall {
  return { name: "Read", input: { file_path: `/workspace/${path}` } };
}

export function write(path: string, content: string): ScriptedCall {
  return { name: "Write", input: { file_path: `/workspace/${path}`, content } };
}

export function edit(path: string, before: string, after: string): ScriptedCall {
  return { name: "Edit", input: { file_path: `/workspace/${path}`, old_string: before, new_string: after } };
}

/** The first `done` items are completed, and the next is in progress. */
export function todos(items: string[], done: number): ScriptedCall {
  const statusAt = (index: number): string =>
    index < done ? "completed" : index === done ? "in_progress" : "pending";
  const list = items.map((content, index) => ({ content, activeForm: content, status: statusAt(index) }));
  return { name: "TodoWrite", input: { todos: list } };
}
