import type { ApprovalRequest, Decision } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { ShieldCheck, ShieldOff, ShieldX } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { api } from "../../lib/api.ts";
import { useCanWrite } from "../../lib/queries.ts";
import { modeLabel } from "../../tasks/modes.ts";
import { Note } from "../entries/note.tsx";
import { useFeed } from "../feed-context.ts";
import type { ApprovalView } from "../log/entries.ts";
import { DecisionForm } from "./decision-form.tsx";
import { carriesSecret, PendingCard } from "./pending-card.tsx";
import { RequestView } from "./request-view.tsx";

const SCOPE_WORDS = { once: "", task: " for this task", repo: " for the whole repo" };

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
  const asked = <RequestView request={request} />;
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

/** Why this person may not allow it. Until that is known Allow is offered, and the service would refuse it. */
function useBarred(approvalId: string): string | null | undefined {
  return useQuery({
    queryKey: ["barred", approvalId],
    async queryFn() {
      const entries = (await api.budgets.getInbox()).items.flatMap((group) => group.entries);
      return entries.find(({ approval }) => approval.id === approvalId)?.barred ?? null;
    },
  }).data;
}

function Pending({ approval, onDecided }: { approval: ApprovalView; onDecided(): void }): ReactNode {
  const { id, request, deadline } = approval;
  const { teamId, kind } = useFeed();
  const canDecide = useCanWrite(teamId);
  const barred = useBarred(id);
  return (
    <PendingCard request={request} deadline={deadline}>
      {(request.kind !== "question" || !canDecide) && <RequestView request={request} />}
      {canDecide && barred && <p className="text-warn text-xs">{barred}</p>}
      {canDecide ? (
        <DecisionForm
          request={request}
          mayAllow={!barred}
          isRehearsal={kind === "rehearsal"}
          decide={(decision) => api.decideApproval(id, decision).then(onDecided)}
        />
      ) : (
        <p className="text-muted text-xs">A member of the team decides this.</p>
      )}
    </PendingCard>
  );
}

export function Approval({ approval }: { approval: ApprovalView }): ReactNode {
  const { request, outcome } = approval;
  // The buttons go with the decision. Focus stays here, so that the keyboard keeps its place.
  const place = useRef<HTMLDivElement>(null);
  return (
    <div ref={place} tabIndex={-1} className="outline-none">
      {outcome === "pending" ? (
        <Pending approval={approval} onDecided={() => place.current?.focus({ preventScroll: true })} />
      ) : (
        <Settled request={request} outcome={outcome} />
      )}
    </div>
  );
}
