import { hasEnded, type Proof, proofOf, type Task, VERDICT_WORDS, type Verdict } from "@nightjar/protocol";
import { clsx } from "clsx";
import { ChevronDown, ChevronUp, History, Upload } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { shortCommit } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { useCommand } from "../task/commands.ts";
import { useFeed } from "../task/feed-context.ts";
import type { TaskLog } from "../task/log/task-feed.ts";
import { Button } from "../ui/button.tsx";
import { TONE_BOX, TONE_TEXT, type Tone } from "../ui/notice.tsx";
import { Sentence } from "../ui/sentences.tsx";
import { VERDICT_LOOKS } from "./badges.tsx";
import { Causes } from "./causes.tsx";
import { CheckRows, FlagRows, Part } from "./evidence.tsx";
import { AgentAccount, ProofRecord } from "./record.tsx";
import { Whereabouts } from "./whereabouts.tsx";

/** Why a verdict is not about the task's work as it stands. */
interface Caveat {
  label: string;
  tone: Tone;
  text: string;
}

function caveatOf(task: Task, log: TaskLog, { turn, movedTo, pushed }: Proof): Caveat | null {
  if (movedTo)
    return {
      label: "Stale",
      tone: "warn",
      text:
        `The branch has since moved to ${shortCommit(movedTo)}, which has not been proved. ` +
        (pushed ? "“Update from base” proves it." : "This work is proved again on it before any push."),
    };
  // A turn that failed before it did anything, like a refused update, leaves the proof as true as it was.
  const hasGoneOn = log.hasWorkedSinceProof || (turn !== task.turn && task.status !== "failed");
  if (!hasGoneOn || (task.status === "finished" && task.verdict)) return null;
  return {
    label: "Earlier commit",
    tone: "neutral",
    text: hasEnded(task.status)
      ? "The task stopped before its later work was proved."
      : "The task has gone on, and its later work is not proved yet.",
  };
}

function Evidence({ proof }: { proof: Proof }): ReactNode {
  return (
    <div className="grid flex-1 grid-cols-1 content-start gap-5 border-t px-4 py-5 sm:px-6 lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)] lg:gap-x-8">
      <Part title="Checks">
        {proof.checks.length > 0 ? (
          <CheckRows checks={proof.checks} />
        ) : (
          <p className="text-muted text-xs">
            None ran. An admin sets them on the repo's page, under Environment.
          </p>
        )}
      </Part>
      <div className="space-y-5">
        {proof.flagCount > 0 && (
          <Part title="Flags">
            <FlagRows {...proof} />
          </Part>
        )}
        <Part title="Record">
          <ProofRecord proof={proof} />
        </Part>
        {proof.agentSummary && <AgentAccount text={proof.agentSummary} />}
      </div>
    </div>
  );
}

function PushAnyway(): ReactNode {
  const deliver = useCommand("deliverTask");
  if (!useCanWrite(useFeed().teamId)) return null;
  return (
    <Button icon={Upload} variant="primary" busy={deliver.isPending} onClick={() => deliver.mutate()}>
      Push it now
    </Button>
  );
}

interface BandProps {
  task: Task;
  proof: Proof;
  commit: string;
  verdict: Verdict;
  caveat: Caveat | null;
}

function Band({ task, proof, commit, verdict, caveat }: BandProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { icon: Icon, tone } = caveat ? { icon: History, tone: caveat.tone } : VERDICT_LOOKS[verdict];
  const isBrief = caveat !== null && !isOpen;
  return (
    <section
      aria-label="Proof"
      data-open={isOpen || undefined}
      className={clsx(
        "peer relative flex flex-col overflow-y-auto max-lg:border-t",
        isOpen ? "min-h-0 flex-1" : "max-h-[38dvh] shrink-0 border-b",
      )}
    >
      <div
        className={clsx(
          "grid grid-cols-[auto_auto_minmax(0,1fr)_auto] items-start gap-x-2.5 gap-y-1 px-4 pt-2 pb-2.5 sm:px-6",
          TONE_BOX[tone],
        )}
      >
        <Icon className={clsx("my-1 size-6", TONE_TEXT[tone])} />
        <h2 className={clsx("py-1 font-semibold text-base tracking-tight", TONE_TEXT[tone])}>
          {caveat ? caveat.label : VERDICT_WORDS[verdict]}
        </h2>
        <div className="wrap-anywhere space-y-1 max-sm:col-span-full max-sm:row-start-2 sm:pt-1.5">
          {caveat && (
            <p>
              {caveat.text} The verdict was “{VERDICT_WORDS[verdict]}”.
            </p>
          )}
          {!isBrief && (
            <p>
              <Sentence text={proof.headline} />
            </p>
          )}
        </div>
        <Button
          icon={isOpen ? ChevronUp : ChevronDown}
          aria-expanded={isOpen}
          className="col-start-4 row-start-1"
          onClick={() => setOpen(!isOpen)}
        >
          Evidence
        </Button>
        <div className="col-span-full space-y-1.5 sm:col-start-2">
          {!isOpen && !caveat && <Causes proof={proof} />}
          <Whereabouts proof={proof} commit={commit} held={task.held} isBrief={isBrief} />
          {hasEnded(task.status) && task.held === "denied" && <PushAnyway />}
        </div>
      </div>
      {isOpen && <Evidence proof={proof} />}
    </section>
  );
}

/** While it is open it takes the page: what follows it hides by `peer-data-open`. */
export function ProofPanel({ task, log }: { task: Task; log: TaskLog }): ReactNode {
  const { events } = useFeed();
  // biome-ignore lint/correctness/useExhaustiveDependencies: the task is folded from these same events
  const proof = useMemo(() => proofOf(task, events.slice(0, task.lastSeq)), [task.lastSeq]);
  const { commit, verdict } = proof;
  if (!commit || !verdict) return null;
  return <Band {...{ task, proof, commit, verdict }} caveat={caveatOf(task, log, proof)} />;
}
