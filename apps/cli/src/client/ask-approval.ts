import type { Approval, DecisionRequest, Question } from "@nightjar/protocol";
import { spelledOut } from "../terminal.ts";
import type { Keyboard } from "./keyboard.ts";
import { oneLine } from "./words.ts";

interface Choice {
  label: string;
  /** Null leaves the approval to someone else. */
  request: DecisionRequest | null;
}

export interface Asking {
  keyboard: Keyboard;
  signal: AbortSignal;
  /** Whether anyone else could answer. */
  hasOthers: boolean;
}

const LEAVE: Choice = { label: "Leave it to someone else", request: null };
const OWN_WORDS = -1;
const DECLINE = -2;

function choicesFor(approval: Exclude<Approval, { kind: "question" }>): Choice[] {
  const allow = (label: string, rest?: Partial<DecisionRequest>): Choice => ({
    label,
    request: { decision: "allow", ...rest },
  });
  const deny = (label: string): Choice => ({ label, request: { decision: "deny" } });
  switch (approval.kind) {
    case "tool": {
      const rules = oneLine(spelledOut(approval.rules.join(", ")), Infinity);
      const lasting = rules ? [allow(`Allow for this task: ${rules}`, { scope: "task" })] : [];
      return [allow("Allow once"), ...lasting, deny("Deny")];
    }
    case "host":
      return [
        allow("Allow for this task", { scope: "task" }),
        allow("Allow for this repo from now on (admins only)", { scope: "repo" }),
        deny("Deny"),
      ];
    case "plan":
      return [
        allow("Approve, and let it edit and run commands", { mode: "acceptEdits" }),
        allow("Approve, and ask me before each change", { mode: "default" }),
        deny("Keep planning"),
      ];
    case "push":
      return [allow("Push"), deny("Do not push")];
    default:
      return [];
  }
}

function askText({ keyboard, signal }: Asking, message: string, isNeeded: boolean): Promise<string> {
  const validate = (text?: string): string | undefined =>
    isNeeded && !text?.trim() ? "Type an answer." : undefined;
  return keyboard.ask(signal, ({ text }, wiring) => text({ ...wiring, message, validate }));
}

/** Null declines to answer. */
async function askQuestion(
  asking: Asking,
  { question, options, multiSelect }: Question,
): Promise<string | null> {
  const { keyboard, signal } = asking;
  const settings = {
    message: oneLine(question),
    options: [
      ...options.map(({ label }, value) => ({ value, label: oneLine(label) })),
      { value: OWN_WORDS, label: "Something else…" },
      { value: DECLINE, label: "Do not answer" },
    ],
  };
  const picked = multiSelect
    ? await keyboard.ask(signal, ({ multiselect }, wiring) => multiselect({ ...wiring, ...settings }))
    : [await keyboard.ask(signal, ({ select }, wiring) => select({ ...wiring, ...settings }))];
  if (picked.includes(DECLINE)) return null;
  const labels = picked.flatMap((at) => options[at]?.label ?? []);
  if (picked.includes(OWN_WORDS)) labels.push(await askText(asking, "Your answer", true));
  return labels.join(", ");
}

/** Asks about an approval that has been shown. Null leaves it pending. */
export async function askApproval(approval: Approval, asking: Asking): Promise<DecisionRequest | null> {
  const { keyboard, signal, hasOthers } = asking;
  await keyboard.discardTyped();
  if (approval.kind === "question") {
    const answers: [string, string][] = [];
    for (const each of approval.questions) {
      const answer = await askQuestion(asking, each);
      if (answer === null) return { decision: "deny" };
      answers.push([each.question, answer]);
    }
    return { decision: "allow", answers: Object.fromEntries(answers) };
  }
  const choices = [...choicesFor(approval), ...(hasOthers ? [LEAVE] : [])];
  const options = choices.map(({ label, request }) => ({ label, value: { request } }));
  const { request } = await keyboard.ask(signal, ({ select }, wiring) =>
    select({ ...wiring, message: "What do you say?", options }),
  );
  if (request?.decision !== "deny") return request;
  const note = await askText(asking, "Say why, or what to do instead (optional)", false);
  return { ...request, note: note.trim() || undefined };
}
