import {
  type Attempt,
  type BestOf,
  checkLabel,
  FLAG_WORDS,
  leadOver,
  needsPerson,
  type Proof,
  RESULT_WORDS,
  standingVerdict,
} from "@nightjar/protocol";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import { countBy, entries } from "remeda";
import { formatCost, formatDuration, modelId, plural } from "../lib/format.ts";
import { LookIcon, RESULT_LOOKS, VerdictBadge } from "../proof/badges.tsx";
import { FLAG_LOOK } from "../proof/evidence.tsx";
import { AgentAccount } from "../proof/record.tsx";
import { reachOf } from "../proof/summary.ts";
import { ChangeSize, PullRequestLink } from "../proof/whereabouts.tsx";
import { splitGitText } from "../tasks/reasons.ts";
import { StatusBadge } from "../tasks/status.tsx";
import { Exact } from "../text/exact.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Badge } from "../ui/notice.tsx";
import { Sentence } from "../ui/sentences.tsx";
import { DeliverButton } from "./deliver-button.tsx";

interface AttemptCardProps {
  bestOf: BestOf;
  attempt: Attempt;
}

function Checks({ proof }: { proof: Proof }): ReactNode {
  const flags = entries(countBy(proof.flags, ({ kind }) => kind));
  return (
    <>
      <ul aria-label="Checks" className="space-y-1 empty:hidden">
        {proof.checks.map((check, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two checks can be alike, and they hold no state
          <li key={index} className="flex gap-2">
            <LookIcon {...RESULT_LOOKS[check.result]} />
            <span className={clsx("min-w-0 flex-1 truncate", !check.name && "font-mono text-code")}>
              <Exact text={checkLabel(check)} />
            </span>
            <span className="shrink-0 text-muted text-xs leading-5">{RESULT_WORDS[check.result]}</span>
          </li>
        ))}
      </ul>
      <ul aria-label="Flags" className="space-y-1 empty:hidden">
        {flags.map(([kind, count]) => (
          <li key={kind} className="flex gap-2">
            <LookIcon {...FLAG_LOOK} />
            {FLAG_WORDS[kind]}
            {count > 1 && ` (${count})`}
          </li>
        ))}
      </ul>
      <div className="text-muted text-xs leading-5">
        {reachOf(proof).map((words) => (
          <p key={words}>{words}</p>
        ))}
        {proof.flagCount === 0 && <p>No flags</p>}
      </div>
    </>
  );
}

function Figure({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex justify-between gap-3">
      <dt className="text-muted">{name}</dt>
      <dd className="text-right tabular-nums">{children}</dd>
    </div>
  );
}

function Standing({ attempt }: { attempt: Attempt }): ReactNode {
  const { task, proof } = attempt;
  const verdict = standingVerdict(attempt);
  return (
    <div className="space-y-2">
      <div className="flex flex-wrap gap-1.5">
        {verdict && <VerdictBadge verdict={verdict} isStale={proof.movedTo !== null} />}
        {task.status !== "finished" && <StatusBadge task={task} />}
      </div>
      {task.reason && <p>{splitGitText(task.reason.message).advice}</p>}
      {verdict && (
        <p>
          <Sentence text={proof.headline} />
        </p>
      )}
    </div>
  );
}

/** Its six parts are rows of its parent's grid, so that they line up with its neighbours'. */
export function AttemptCard({ bestOf, attempt }: AttemptCardProps): ReactNode {
  const { number, task, proof } = attempt;
  const rank = bestOf.attempts.indexOf(attempt) + 1;
  const next = bestOf.attempts[rank];
  const hasVerdict = standingVerdict(attempt) !== null;
  const lead = next && standingVerdict(next) && leadOver(attempt, next);
  const isProved = hasVerdict && proof.commit !== null;
  const isChosen = bestOf.chosenTaskId === task.id;
  return (
    <li
      aria-label={`Attempt ${number}`}
      className={clsx(
        "card wrap-anywhere row-span-6 grid min-w-0 grid-cols-1 grid-rows-subgrid gap-y-0 text-[0.8125rem] leading-5 *:px-4 *:not-empty:py-3",
        isChosen && "border-accent ring-1 ring-accent",
      )}
    >
      <div className="border-b">
        <div className="flex h-5.5 items-center justify-between gap-2">
          <h2 className="font-semibold text-sm">
            <Link href={`/tasks/${task.id}`} className="hover:underline">
              Attempt {number}
            </Link>
          </h2>
          {isChosen ? <Badge tone="accent">Chosen</Badge> : hasVerdict && <Badge>Rank {rank}</Badge>}
        </div>
        <p title={task.model} className="text-muted text-xs">
          {modelId(task.model)}
        </p>
      </div>
      <Standing attempt={attempt} />
      <div className="space-y-2 not-empty:border-t">{isProved && <Checks proof={proof} />}</div>
      <dl className="space-y-0.5 border-t text-xs leading-5">
        <Figure name="Size">
          {isProved ? <ChangeSize files={proof.files} /> : hasVerdict ? "No change" : "Not known"}
        </Figure>
        <Figure name="Cost">{formatCost(task.usage)}</Figure>
        <Figure name="Time">
          {formatDuration(attempt.runningMs)}, {plural(task.steps, "step")}
        </Figure>
      </dl>
      <div className="not-empty:border-t">
        {hasVerdict && proof.agentSummary && <AgentAccount text={proof.agentSummary} />}
      </div>
      <div className="flex flex-col justify-end gap-2">
        {lead && (
          <p className="text-muted text-xs">
            Ahead of attempt {next.number}, with {lead}.
          </p>
        )}
        {proof.pushed && (
          <p className="text-muted text-xs">
            Pushed to <code className="text-ink">{task.branch}</code>
          </p>
        )}
        {task.pullRequest && <PullRequestLink pullRequest={task.pullRequest} />}
        <div className="flex flex-wrap gap-2 *:flex-auto">
          <ButtonLink href={`/tasks/${task.id}`} variant={needsPerson(task) ? "primary" : "plain"}>
            Open
          </ButtonLink>
          <DeliverButton bestOf={bestOf} attempt={attempt} />
        </div>
      </div>
    </li>
  );
}
