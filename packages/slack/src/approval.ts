import {
  type Approval,
  clipped,
  type DecisionRequest,
  hostInWords,
  type Question,
  VERDICT_WORDS,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import {
  type Block,
  type Button,
  bold,
  buttons,
  label,
  link,
  type Message,
  paragraph,
  revealed,
  smallPrint,
  verbatim,
} from "./blocks.ts";
import type { Click } from "./incoming.ts";

/** Past these, Slack refuses a message or folds much of it away. */
const ROOM = { chars: 2900, lines: 40 };
const ROOM_FOR_PROSE = { chars: 7000, lines: 150 };
const MAX_OPTIONS = 10;
const NOTE_CHARS = 1000;
const NOTE_FIELD = "note";

interface Offer extends Button {
  request: DecisionRequest;
}

interface Asked {
  title: string;
  /** All that a decision to allow would allow. */
  subject: string;
  remark?: string;
  offers: Offer[];
}

function allow(action: string, text: string, request: Partial<DecisionRequest> = {}): Offer {
  return { action, text, request: { decision: "allow", ...request } };
}

function questionInWords({ question, options }: Question): string {
  const lines = options.map(({ label, description }, index) =>
    [`${index + 1}. ${label}`, description].filter(Boolean).join(": "),
  );
  return [question, ...lines].join("\n");
}

function askedByTool({ tool, input, preview, reason, rules }: Approval & { kind: "tool" }): Asked {
  const once = allow("allow", "Allow once");
  const saved = revealed(rules.join(", "));
  const lasts = rules.length > 0 && saved.length <= NOTE_CHARS;
  const asked = {
    remark: `${clipped(reason, NOTE_CHARS)}${lasts ? `\nAllowing it for this task adds ${saved}` : ""}`,
    offers: lasts ? [once, allow("allowForTask", "Allow for this task", { scope: "task" })] : [once],
  };
  if (preview.kind === "command") {
    const place = preview.cwd === WORKSPACE_DIR ? "" : `# In ${preview.cwd}\n`;
    return { ...asked, title: "Run this command?", subject: place + preview.command };
  }
  if (preview.kind === "text")
    return { ...asked, title: "Use this tool?", subject: `${tool}\n${preview.text}` };
  return { ...asked, title: "Change this file?", subject: `${preview.path}\n${preview.diff || input}` };
}

function askedBy(approval: Approval): Asked {
  switch (approval.kind) {
    case "tool":
      return askedByTool(approval);
    case "host":
      return {
        title: "Reach these hosts?",
        subject: approval.hosts.map(hostInWords).join("\n"),
        remark: `Needed by: ${clipped(revealed(approval.neededBy), NOTE_CHARS)}`,
        offers: [allow("allowForTask", "Allow for this task", { scope: "task" })],
      };
    case "plan":
      return {
        title: "Go on with this plan?",
        subject: approval.plan,
        offers: [
          allow("acceptEdits", "Approve, and let it edit", { mode: "acceptEdits" }),
          allow("manual", "Approve, and ask for each edit", { mode: "default" }),
        ],
      };
    case "question":
      return {
        title: "The agent has a question",
        subject: approval.questions.map(questionInWords).join("\n\n"),
        offers: [allow("answer", "Answer")],
      };
    case "push":
      return {
        title: "Push this commit?",
        subject: `${approval.commit} to ${approval.branch}`,
        remark: `${VERDICT_WORDS[approval.verdict]}. ${clipped(approval.headline, NOTE_CHARS)}`,
        offers: [allow("allow", "Push")],
      };
  }
}

/** What does not fit whole can only be denied here. */
function shownOf(approval: Approval): Asked & { isWhole: boolean } {
  const asked = askedBy(approval);
  const room = approval.kind === "plan" || approval.kind === "question" ? ROOM_FOR_PROSE : ROOM;
  const whole = revealed(asked.subject.slice(0, room.chars + 1));
  const subject = clipped(whole.split("\n", room.lines).join("\n"), room.chars);
  const isWhole = subject === whole;
  const deny: Offer = {
    ...{ action: "deny", text: approval.kind === "question" ? "Decline" : "Deny" },
    ...{ style: "danger", request: { decision: "deny" } },
  };
  return { ...asked, subject, isWhole, offers: isWhole ? [...asked.offers, deny] : [deny] };
}

function textField(id: string, name: string): Block {
  const element = { type: "plain_text_input", action_id: id, max_length: NOTE_CHARS } as const;
  return { type: "input", block_id: id, optional: true, label: label(name), element };
}

function questionFields({ header, options, multiSelect }: Question, index: number): Block[] {
  const name = header.trim() || `Question ${index + 1}`;
  if (options.length === 0) return [textField(`own.${index}`, name)];
  const id = `choice.${index}`;
  const element = {
    type: multiSelect ? ("checkboxes" as const) : ("radio_buttons" as const),
    action_id: id,
    options: options
      .slice(0, MAX_OPTIONS)
      .map((option, place) => ({ text: label(`${place + 1}. ${option.label}`), value: String(place) })),
  };
  return [
    { type: "input", block_id: id, optional: true, label: label(name), element },
    textField(`own.${index}`, "Or in your own words"),
  ];
}

function fieldsOf(approval: Approval, isWhole: boolean): Block[] {
  if (approval.kind === "plan") return [textField(NOTE_FIELD, "Note for the agent")];
  return approval.kind === "question" && isWhole ? approval.questions.flatMap(questionFields) : [];
}

function outcomeInWords({ kind, status, decision }: Approval): string {
  if (status === "void") return "Withdrawn";
  if (!decision || decision.expired) return "Expired: nobody decided in time";
  const { by, scope, answers = {}, note } = decision;
  const allowed = {
    tool: "Allowed",
    host: "Allowed",
    push: "Allowed",
    plan: "Approved",
    question: "Answered",
  };
  const reach = { once: "", task: " for this task", repo: " for the repo" }[scope];
  const said = [...Object.values(answers), note].filter(Boolean).join("; ");
  const deed = `${status === "denied" ? "Denied" : allowed[kind] + reach} by ${by.name}`;
  return clipped(said ? `${deed}: ${said}` : deed, NOTE_CHARS);
}

export function approvalMessage(approval: Approval, url: string): Message {
  const { title, subject, remark = "", offers, isWhole } = shownOf(approval);
  const isProse = approval.kind === "plan" || approval.kind === "question";
  const asked = [
    ...paragraph(bold(title), " · ", link(url, "Open the task")),
    ...(isProse ? paragraph(subject) : verbatim(subject)),
    ...(isWhole
      ? []
      : smallPrint("This is only the start of it. To read it all and allow it, open the task.")),
  ];
  if (approval.status !== "pending")
    return { text: title, blocks: [...asked, ...paragraph(bold(outcomeInWords(approval)))] };
  const controls = [...fieldsOf(approval, isWhole), ...buttons(approval.id, offers)];
  return { text: title, blocks: [...asked, ...paragraph(remark), ...controls] };
}

function answersIn(questions: Question[], fields: Click["fields"]): Record<string, string> {
  const entries = questions.map(({ question, options }, index) => {
    const chosen = (fields[`choice.${index}`] ?? []).map((place) => options[Number(place)]?.label);
    return [question, [...chosen, ...(fields[`own.${index}`] ?? [])].filter(Boolean).join(", ")];
  });
  return Object.fromEntries(entries);
}

/** Null unless the approval's message has that button, so that no click allows more than was shown. */
export function decisionOf(
  approval: Approval,
  { action, fields }: Pick<Click, "action" | "fields">,
): DecisionRequest | null {
  const request = shownOf(approval).offers.find((offer) => offer.action === action)?.request;
  if (!request) return null;
  if (approval.kind === "question" && request.decision === "allow")
    return { ...request, answers: answersIn(approval.questions, fields) };
  return { ...request, note: fields[NOTE_FIELD]?.[0]?.trim() || undefined };
}
