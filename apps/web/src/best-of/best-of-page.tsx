"use client";

import { type BestOf, hasEnded } from "@nightjar/protocol";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { usePathId } from "../lib/hooks.ts";
import { ConnectionBadge } from "../tasks/connection-badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { AttemptCard } from "./attempt-card.tsx";
import { Diffs } from "./diffs.tsx";
import { useBestOf } from "./queries.ts";

function standingInWords({ attempts, decided, chosenTaskId }: BestOf): string {
  const chosen = attempts.find(({ task }) => task.id === chosenTaskId);
  if (chosen) return `Attempt ${chosen.number} was chosen.`;
  if (decided) return "The one that was chosen has been deleted.";
  const atWork = attempts.filter(({ task }) => !hasEnded(task.status)).length;
  return `${atWork > 0 ? `${atWork} still at work. ` : ""}Nothing is pushed until you choose one.`;
}

function Comparison({ id }: { id: string }): ReactNode {
  const { query, connection } = useBestOf(id);
  const bestOf = query.data;
  if (!bestOf)
    return (
      <Page title="Attempts">
        {hasStatus(query.error, 404) ? (
          <Empty
            icon={SearchX}
            title="No such attempts"
            action={<ButtonLink href="/">Go to tasks</ButtonLink>}
          >
            The address may be mistyped, or they may all have been deleted.
          </Empty>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </Page>
    );
  const { title, attempts } = bestOf;
  return (
    <Page
      wide
      title={title}
      lead={`${plural(attempts.length, "attempt")} in ${attempts[0]?.task.repoName}, ranked by proof. ${standingInWords(bestOf)}`}
      actions={<ConnectionBadge state={connection} />}
    >
      <ol aria-label="Attempts" className="grid grid-cols-[repeat(auto-fit,minmax(15rem,1fr))] gap-3">
        {attempts.map((attempt) => (
          <AttemptCard key={attempt.task.id} bestOf={bestOf} attempt={attempt} />
        ))}
      </ol>
      <Diffs attempts={attempts} />
    </Page>
  );
}

export function BestOfPage(): ReactNode {
  const id = usePathId();
  return id !== undefined && <Comparison key={id} id={id} />;
}
