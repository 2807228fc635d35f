import type {
  AgentContext,
  PermissionOption,
  RequestPermissionResponse,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { type Approval, type DecisionRequest, hostInWords, VERDICT_WORDS } from "@nightjar/protocol";
import { printable, spelledOut } from "../terminal.ts";
import { change, fenced, markdown, type Shown } from "./content.ts";
import { describeCall, title } from "./tool-calls.ts";

type Asked<Kind extends Approval["kind"]> = Extract<Approval, { kind: Kind }>;
type Permit = Exclude<Approval, { kind: "question" }>;

export interface Choice<Value> extends Omit<PermissionOption, "optionId"> {
  value: Value;
}

/** Where one approval is put to the person. */
export interface Asking {
  editor: AgentContext;
  sessionId: string;
  toolCallId: string;
  root: string;
  isAdmin: boolean;
  signal: AbortSignal;
}

/** Undefined when the person dismissed it, or the editor answered with something that was not offered. */
export async function choose<Value>(
  { editor, sessionId, toolCallId, signal }: Asking,
  call: Omit<ToolCallUpdate, "toolCallId">,
  choices: Choice<Value>[],
): Promise<Value | undefined> {
  const options = choices.map(({ name, kind }, index) => ({ optionId: `${kind}-${index}`, name, kind }));
  const { outcome }: RequestPermissionResponse = await editor.request(
    "session/request_permission",
    { sessionId, toolCall: { toolCallId, ...call }, options },
    { cancellationSignal: signal, stopWaitingOnCancel: true },
  );
  if (outcome.outcome !== "selected") return undefined;
  return choices[options.findIndex(({ optionId }) => optionId === outcome.optionId)]?.value;
}

function allow(
  name: string,
  kind: PermissionOption["kind"],
  more?: Partial<DecisionRequest>,
): Choice<DecisionRequest> {
  return { name, kind, value: { decision: "allow", ...more } };
}

function deny(name: string): Choice<DecisionRequest> {
  return { name, kind: "reject_once", value: { decision: "deny" } };
}

function choicesFor(approval: Permit, isAdmin: boolean): Choice<DecisionRequest>[] {
  const forRepo = isAdmin ? [allow("Allow for this repo", "allow_always", { scope: "repo" })] : [];
  switch (approval.kind) {
    case "tool": {
      const lasting = [allow("Allow for this task", "allow_always", { scope: "task" }), ...forRepo];
      return [allow("Allow", "allow_once"), ...(approval.rules.length > 0 ? lasting : []), deny("Deny")];
    }
    case "host":
      return [allow("Allow for this task", "allow_once"), ...forRepo, deny("Deny")];
    case "plan":
      return [
        allow("Go ahead", "allow_once", { mode: "acceptEdits" }),
        allow("Go ahead, and ask before each change", "allow_once", { mode: "default" }),
        deny("Keep planning"),
      ];
    case "push":
      return [allow("Push", "allow_once"), deny("Do not push")];
  }
}

function exactly(text: string, language?: string): string {
  return fenced(spelledOut(text), language);
}

function previewOf({ preview }: Asked<"tool">, root: string): Shown {
  if (preview.kind === "diff") return change(root, preview);
  if (preview.kind === "text") return { content: [markdown(exactly(preview.text))] };
  return { content: [markdown(exactly(`# in ${JSON.stringify(preview.cwd)}\n${preview.command}`, "sh"))] };
}

function describe(approval: Permit, root: string): Omit<ToolCallUpdate, "toolCallId"> {
  switch (approval.kind) {
    case "tool": {
      const { tool: name, input, reason, rules } = approval;
      const { content, ...place } = previewOf(approval, root);
      const lasting = rules.length > 0 ? `\nAllowing it for longer adds: ${rules.join(", ")}` : "";
      const why = markdown(exactly(reason + lasting));
      return { ...describeCall(root, { name, input }), ...place, content: [...content, why] };
    }
    case "host": {
      const hosts = approval.hosts.map(hostInWords);
      const lines = [...hosts, "", `Needed by: ${approval.neededBy}`, approval.reason ?? ""];
      const content = [markdown(exactly(lines.join("\n").trim()))];
      return { title: title(`Reach ${hosts.join(", ")}`), kind: "fetch", content };
    }
    case "plan":
      return {
        title: "Approve the plan",
        kind: "switch_mode",
        content: [markdown(printable(approval.plan))],
      };
    case "push": {
      const content = [markdown(exactly(`${VERDICT_WORDS[approval.verdict]}: ${approval.headline}`))];
      return { title: title(`Push ${approval.branch}`), kind: "other", content };
    }
  }
}

export function askPermission(approval: Permit, asking: Asking): Promise<DecisionRequest | undefined> {
  return choose(asking, describe(approval, asking.root), choicesFor(approval, asking.isAdmin));
}
