import type { ScriptedCall, ScriptedReply, SeenMessage } from "@nightjar/testing/model-server";
import type { Action, Plan } from "./plans.ts";

type Knowledge = "toDo" | "unsure" | "done";

/** A call's id is `PURPOSE_ACTION_REPLY`, so the conversation alone tells what the model knows. */
function knowledgeFrom(messages: SeenMessage[]): Map<string, Knowledge> {
  const known = new Map<string, Knowledge>();
  for (const message of messages) {
    if (message.role !== "tool") continue;
    const [purpose, action = ""] = message.callId.split("_");
    if (/interrupted/.test(message.text)) known.set(action, "unsure");
    else known.set(action, purpose === "count" && /^0$/m.test(message.text) ? "toDo" : "done");
  }
  return known;
}

/** Follows the plan. Told that a call was interrupted, it looks at what the call did before it repeats it. */
export function carefulReply(plan: Plan, messages: SeenMessage[]): ScriptedReply {
  const known = knowledgeFrom(messages);
  const reply = messages.filter(({ role }) => role === "assistant").length;
  const asked = plan.turns.filter(({ message }) =>
    messages.some(({ role, text }) => role === "user" && text.includes(message)),
  );
  const callFor = ({ call, count }: Action, name: string): ScriptedCall[] => {
    if (known.get(name) === "done") return [];
    if (known.get(name) === "unsure" && count)
      return [{ id: `count_${name}_${reply}`, name: "Bash", input: { command: count } }];
    return [{ id: `do_${name}_${reply}`, ...call }];
  };
  for (const [stepIndex, step] of asked.flatMap(({ steps }) => steps).entries()) {
    const calls = step.flatMap((action, index) => callFor(action, `s${stepIndex}a${index}`));
    if (calls.length > 0) return { text: `Step ${stepIndex + 1}.`, calls };
  }
  return { text: `Task ${plan.number} is done.` };
}
