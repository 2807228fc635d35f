import { CreateElicitationResponse, type ElicitationPropertySchema } from "@agentclientprotocol/sdk";
import type { DecisionRequest, Question } from "@nightjar/protocol";
import { printable } from "../terminal.ts";
import { fenced, markdown } from "./content.ts";
import { type Asking, type Choice, choose } from "./permissions.ts";
import { title } from "./tool-calls.ts";

const NO_ANSWER: DecisionRequest = { decision: "deny" };
const LEFT_OPEN = "No preference.";

function fieldsFor(
  { header, question, options, multiSelect }: Question,
  index: number,
): [string, ElicitationPropertySchema][] {
  const about = { title: printable(header), description: printable(question) };
  const choices = options.map(({ label, description }) => ({
    const: label,
    title: printable(label),
    description: printable(description),
  }));
  return [
    [
      `choice${index}`,
      multiSelect
        ? { type: "array", ...about, items: { anyOf: choices } }
        : { type: "string", ...about, oneOf: choices },
    ],
    [`other${index}`, { type: "string", title: "Or in your own words" }],
  ];
}

export async function askInForm(questions: Question[], asking: Asking): Promise<DecisionRequest | undefined> {
  const { editor, sessionId, toolCallId, signal } = asking;
  const requestedSchema = {
    type: "object",
    properties: Object.fromEntries(questions.flatMap(fieldsFor)),
  } as const;
  const reply = await editor.request(
    "elicitation/create",
    { mode: "form", sessionId, toolCallId, message: "The agent asks:", requestedSchema },
    { cancellationSignal: signal, stopWaitingOnCancel: true },
  );
  if (!CreateElicitationResponse.isAccept(reply)) return reply.action === "decline" ? NO_ANSWER : undefined;
  const answers = questions.map(({ question }, index) => {
    const given = [reply.content?.[`choice${index}`], reply.content?.[`other${index}`]].flat();
    return [question, given.filter(Boolean).join(", ").trim() || LEFT_OPEN];
  });
  return { decision: "allow", answers: Object.fromEntries(answers) };
}

/** For an editor without forms: a permission request for each question, which takes one of its options. */
export async function askInTurn(questions: Question[], asking: Asking): Promise<DecisionRequest | undefined> {
  const answers = new Map<string, string>();
  for (const { question, options } of questions) {
    const explained = options.map(({ label, description }) => `${label}: ${description}`);
    const content = [markdown(fenced(printable([question, "", ...explained].join("\n"))))];
    const choices: Choice<string | null>[] = [
      ...options.map(({ label }) => ({ name: title(label), kind: "allow_once" as const, value: label })),
      { name: "Do not answer", kind: "reject_once", value: null },
    ];
    const answer = await choose(asking, { title: title(question), content }, choices);
    if (answer === undefined) return undefined;
    if (answer === null) return NO_ANSWER;
    answers.set(question, answer);
  }
  return { decision: "allow", answers: Object.fromEntries(answers) };
}
