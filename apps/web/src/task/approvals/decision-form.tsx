import type { ApprovalRequest, Decision, DecisionRequest, Mode } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { FormValues } from "../../lib/form-values.ts";
import { useIsAdmin } from "../../lib/queries.ts";
import { MODES } from "../../tasks/modes.ts";
import { ModeOptions, useModes } from "../../tasks/option-fields.tsx";
import { Exact } from "../../text/exact.tsx";
import { Button } from "../../ui/button.tsx";
import { Input, Select, TextArea } from "../../ui/fields.tsx";
import { FieldRow, Form } from "../../ui/form.tsx";
import { QuestionFields, readAnswers } from "./questions.tsx";

type Scope = Decision["scope"];

const SCOPE_LABELS: Record<Scope, string> = {
  once: "This call only",
  task: "This task",
  repo: "Every task in this repo",
};

const SCOPE_LABELS_FOR_MANY: Record<Scope, string> = {
  once: "These calls only",
  task: "These tasks",
  repo: "Every task in their repos",
};

const BUTTONS: Record<ApprovalRequest["kind"], Record<Decision["decision"], string>> = {
  tool: { allow: "Allow", deny: "Refuse" },
  host: { allow: "Allow", deny: "Refuse" },
  plan: { allow: "Approve", deny: "Send back" },
  question: { allow: "Answer", deny: "Skip" },
  push: { allow: "Push", deny: "Hold back" },
};

/** A host is never allowed for one connection alone: what needed it has to run again. */
function scopesFor(request: ApprovalRequest, isAdmin: boolean): Scope[] {
  const lasting: Scope[] = isAdmin ? ["task", "repo"] : ["task"];
  if (request.kind === "host") return lasting;
  return request.kind === "tool" && request.rules.length > 0 ? ["once", ...lasting] : ["once"];
}

interface Asked {
  request: ApprovalRequest;
  isRehearsal?: boolean;
  /** How many approvals the decision is for. */
  count?: number;
}

function ScopeField({ request, isRehearsal, count = 1 }: Asked): ReactNode {
  const labels = count > 1 ? SCOPE_LABELS_FOR_MANY : SCOPE_LABELS;
  const scopes = scopesFor(request, useIsAdmin());
  // A rehearsal is there to settle things for the tasks that follow.
  const [scope, setScope] = useState(scopes.at(isRehearsal ? -1 : 0));
  const rules = request.kind === "tool" && scope !== "once" && (
    <>
      Always allows{" "}
      <code className="text-ink">
        <Exact text={request.rules.join(", ")} />
      </code>
    </>
  );
  return (
    <Select
      name="scope"
      label="Allow for"
      hint={rules}
      value={scope}
      onChange={({ target }) => setScope(target.value as Scope)}
    >
      {scopes.map((option) => (
        <option key={option} value={option}>
          {isRehearsal && option === "task" ? "This rehearsal only" : labels[option]}
        </option>
      ))}
    </Select>
  );
}

function NoteField({ hint }: { hint?: string }): ReactNode {
  return (
    <Input
      name="note"
      label="Note for the agent"
      hint={hint}
      placeholder="Optional"
      autoComplete="off"
      // Enter would allow the call, even after typing why it is refused.
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
    />
  );
}

function PlanFields(): ReactNode {
  const [mode, setMode] = useState<Mode>("acceptEdits");
  return (
    <div className="space-y-4 border-t pt-3">
      <Select
        name="mode"
        label="Once approved, go on in"
        hint={MODES[mode].hint}
        value={mode}
        onChange={({ target }) => setMode(target.value as Mode)}
      >
        <ModeOptions modes={useModes().filter((each) => each !== "plan")} />
      </Select>
      <TextArea
        name="note"
        label="Note for the agent"
        placeholder="What should change, if you send it back"
      />
    </div>
  );
}

function readDecision(request: ApprovalRequest, values: FormValues): DecisionRequest {
  const note = values.text("note");
  if (values.raw("decision") !== "allow") return { decision: "deny", note };
  if (request.kind === "question")
    return { decision: "allow", answers: readAnswers(request.questions, values) };
  if (request.kind === "push") return { decision: "allow" };
  if (request.kind === "plan") return { decision: "allow", mode: values.raw("mode") as Mode, note };
  return { decision: "allow", scope: values.raw("scope") as Scope, note };
}

interface DecisionFormProps extends Asked {
  /** False leaves only the refusal. */
  mayAllow?: boolean;
  decide(decision: DecisionRequest): Promise<void>;
}

export function DecisionForm({ mayAllow = true, decide: send, ...asked }: DecisionFormProps): ReactNode {
  const { request, isRehearsal, count = 1 } = asked;
  const decide = useMutation({ mutationFn: (values: FormValues) => send(readDecision(request, values)) });
  const button = (decision: Decision["decision"]): ReactNode => (
    <Button
      type="submit"
      name="decision"
      value={decision}
      variant={decision === "allow" ? "primary" : "plain"}
      className="min-w-20"
      disabled={decide.isPending || decide.isSuccess}
    >
      {BUTTONS[request.kind][decision]}
      {count > 1 && ` for ${count} tasks`}
    </Button>
  );
  const actions = (
    <>
      {mayAllow && button("allow")}
      {button("deny")}
    </>
  );
  return (
    <Form request={decide} onSubmit={decide.mutate} actions={actions}>
      {request.kind === "plan" ? (
        <PlanFields />
      ) : request.kind === "question" ? (
        <QuestionFields questions={request.questions} />
      ) : request.kind === "push" ? (
        <NoteField hint="If you hold it back with a note, the agent works on that. Without one, the work is kept and can be pushed later." />
      ) : (
        <FieldRow>
          {mayAllow && <ScopeField {...asked} />}
          {!isRehearsal && <NoteField />}
        </FieldRow>
      )}
    </Form>
  );
}
