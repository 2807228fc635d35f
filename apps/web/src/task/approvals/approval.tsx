import type { ApprovalRequest, Decision } from "@nightjar/protocol";
import { Hand, ShieldCheck, ShieldOff, ShieldX } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { modeLabel } from "../../tasks/modes.ts";
import { Ago } from "../../ui/time.tsx";
import { Note } from "../entries/note.tsx";
import type { ApprovalView } from "../log/entries.ts";
import { DecisionForm } from "./decision-form.tsx";
import { RequestView } from "./request-view.tsx";

const SCOPE_WORDS = { once: "", task: " for this task", repo: " for the whole repo" };

function carriesSecret(request: ApprovalRequest): boolean {
  return request.kind === "host" && request.hosts.some((host) => host.request);
}

function titleOf(request: ApprovalRequest): string {
  if (request.kind === "host")
    return carriesSecret(request) ? "Allow a request with a secret?" : "Allow network access?";
  if (request.kind === "plan") return "Approve this plan?";
  if (request.kind === "question") return "The agent has a question";
  if (request.kind === "push") return "Push this change?";
  if (request.preview.kind === "command") return "Run this command?";
  return request.preview.kind === "diff" ? "Make this edit?" : `Allow this ${request.tool} call?`;
}

function decisionInWords(
  request: ApprovalRequest,
  { decision, scope, expired, by, answers, mode }: Decision,
): string {
  const { kind } = request;
  if (expired) return "Refused, since nobody answered before the deadline";
  if (kind === "question")
    return decision === "allow"
      ? `${by.name} answered: ${Object.values(answers ?? {}).join("; ")}`
      : `${by.name} skipped the question`;
  if (kind === "plan")
    return decision === "allow"
      ? `${by.name} approved the plan${mode ? `, to go on in ${modeLabel(mode)} mode` : ""}`
      : `${by.name} sent the plan back`;
  if (kind === "push") return `${by.name} ${decision === "allow" ? "allowed" : "refused"} the push`;
  const what = carriesSecret(request)
    ? "a request with a secret"
    : kind === "host"
      ? "network access"
      : "this call";
  return decision === "allow"
    ? `${by.name} allowed ${what}${SCOPE_WORDS[scope]}`
    : `${by.name} refused ${what}`;
}

function Settled({ request, outcome }: { request: ApprovalRequest; outcome: Decision | "void" }): ReactNode {
  const asked =
    request.kind === "question" ? (
      request.questions.map(({ question }) => <p key={question}>{question}</p>)
    ) : (
      <RequestView request={request} />
    );
  if (outcome === "void")
    return (
      <Note icon={ShieldOff} more={asked}>
        A request was withdrawn before anyone decided
      </Note>
    );
  const allowed = outcome.decision === "allow";
  return (
    <Note icon={allowed ? ShieldCheck : ShieldX} tone={allowed ? "good" : "bad"} more={asked}>
      {decisionInWords(request, outcome)}
      {outcome.note && `: “${outcome.note}”`}
    </Note>
  );
}

export function Approval({ approval }: { approval: ApprovalView }): ReactNode {
  const { request, outcome, deadline } = approval;
  // The buttons go with the decision. Focus stays here, so that the keyboard keeps its place.
  const place = useRef<HTMLDivElement>(null);
  return (
    <div ref={place} tabIndex={-1} className="outline-none">
      {outcome !== "pending" ? (
        <Settled request={request} outcome={outcome} />
      ) : (
        <section aria-label={titleOf(request)} className="card overflow-hidden border-warn/40 shadow-sm">
          <div className="flex flex-wrap items-center gap-x-2 border-warn/20 border-b bg-warn-soft px-3.5 py-2.5">
            <Hand className="size-4 shrink-0 text-warn" />
            <h2 className="wrap-anywhere mr-auto font-semibold">{titleOf(request)}</h2>
            <p className="text-muted text-xs">
              Expires <Ago isDeadline time={deadline} />
            </p>
          </div>
          <div className="space-y-3 p-3.5">
            {request.kind !== "question" && <RequestView request={request} />}
            <DecisionForm
              approval={approval}
              onDecided={() => place.current?.focus({ preventScroll: true })}
            />
          </div>
        </section>
      )}
    </div>
  );
}
