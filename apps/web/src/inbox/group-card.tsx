import type { DecisionRequest, DecisionResult, InboxEntry, InboxGroup } from "@nightjar/protocol";
import { type ReactNode, useRef, useState } from "react";
import { partition, unique, uniqueBy } from "remeda";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { useCanWrite, useMe } from "../lib/queries.ts";
import { DecisionForm } from "../task/approvals/decision-form.tsx";
import { PendingCard } from "../task/approvals/pending-card.tsx";
import { RequestView } from "../task/approvals/request-view.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Askers } from "./askers.tsx";
import { focusCard } from "./keys.tsx";

/** Commands that share a rule are one group, and each has still to be read. */
function wordingOf({ approval }: InboxEntry): string {
  return approval.kind === "tool" ? JSON.stringify([approval.preview, approval.reason]) : "";
}

/** A command that joins the card later stays out of its decision until the person asks to see it. */
function useShown(entries: InboxEntry[]): { shown: InboxEntry[]; late: InboxEntry[]; showAll(): void } {
  const [known, setKnown] = useState(() => new Set(entries.map(wordingOf)));
  const [shown, late] = partition(entries, (entry) => known.has(wordingOf(entry)));
  const showAll = (): void => setKnown(new Set(entries.map(wordingOf)));
  return { shown, late, showAll };
}

function Barred({ entries }: { entries: InboxEntry[] }): ReactNode {
  const reasons = entries.flatMap(({ barred }) => barred ?? []);
  if (reasons.length === 0) return null;
  const some = reasons.length < entries.length && `You cannot allow ${reasons.length} of these. `;
  return (
    <p className="text-warn text-xs">
      {some}
      {unique(reasons).join(" ")}
    </p>
  );
}

interface GroupCardProps {
  group: InboxGroup;
  /** Resolves once the inbox has been read again. */
  onResults(results: DecisionResult[]): Promise<void>;
}

export function GroupCard({ group: { teamId, teamName, entries }, onResults }: GroupCardProps): ReactNode {
  const card = useRef<HTMLLIElement>(null);
  const canDecide = useCanWrite(teamId);
  const hasTeams = (useMe().data?.teams.length ?? 0) > 1;
  const { shown, late, showAll } = useShown(entries);
  const [leftOut, setLeftOut] = useState<ReadonlySet<string>>(new Set());
  const [decisions, setDecisions] = useState(0);
  const chosen = shown.length === 1 ? shown : shown.filter(({ approval }) => !leftOut.has(approval.id));
  const request = entries[0]?.approval;
  if (!request) return null;

  async function decide(decision: DecisionRequest): Promise<void> {
    if (chosen.length === 0) throw new Error("Include at least one task.");
    const approvalIds = chosen.map(({ approval }) => approval.id);
    const { items } = await api.budgets.decideMany({ ...decision, approvalIds });
    const own = card.current;
    const isDone = chosen.length === entries.length && items.every(({ outcome }) => outcome !== "refused");
    focusCard(isDone ? (own?.nextElementSibling ?? own?.previousElementSibling) : own);
    await onResults(items);
    setLeftOut(new Set());
    setDecisions(decisions + 1);
  }

  return (
    <li
      ref={card}
      data-inbox-card
      tabIndex={-1}
      className="scroll-my-4 rounded-xl outline-accent outline-offset-2 focus-within:outline-2 pointer-coarse:outline-none"
    >
      <PendingCard
        isListed
        request={request}
        deadline={entries.map(({ approval }) => approval.deadline).sort()[0] ?? request.deadline}
        label={hasTeams ? `Team ${teamName}` : undefined}
      >
        {shown.length > 0 && (
          <Askers
            entries={shown}
            leftOut={leftOut}
            onToggle={canDecide ? (id) => setLeftOut(leftOut.symmetricDifference(new Set([id]))) : undefined}
          />
        )}
        {(request.kind !== "question" || !canDecide) &&
          uniqueBy(chosen, wordingOf).map(({ approval }) => (
            <RequestView key={approval.id} request={approval} />
          ))}
        {canDecide && <Barred entries={chosen} />}
        {canDecide && shown.length > 0 && (
          <DecisionForm
            key={decisions}
            request={request}
            count={chosen.length}
            mayAllow={chosen.some(({ barred }) => barred === null)}
            decide={decide}
          />
        )}
        {late.length > 0 && (
          <Notice tone="accent" actions={<Button onClick={showAll}>Show and include</Button>}>
            {plural(late.length, "more task")} just asked for something else under the same rule. That is not
            part of this decision yet.
          </Notice>
        )}
      </PendingCard>
    </li>
  );
}
