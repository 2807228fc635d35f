import type { ReportEntry, TrialMerge } from "@nightjar/protocol";
import { clsx } from "clsx";
import { CornerDownRight, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatCost, plural } from "../lib/format.ts";
import { LookIcon, ResultBadges } from "../proof/badges.tsx";
import { splitGitText } from "../tasks/reasons.ts";
import { Exact } from "../text/exact.tsx";
import { Markdown } from "../text/markdown.tsx";
import { FoldButton } from "../ui/folded.tsx";
import { Link } from "../ui/link.tsx";
import { Sentence } from "../ui/sentences.tsx";
import { NextActionButton } from "./next-action.tsx";
import { Files, LEFT_OUT_WORDS, orderOf, TaskLink, type Titles } from "./trial-merges.tsx";

const LONG_ANSWER_CHARS = 700;
const NAMED_RIVALS = 3;

interface EntryProps {
  entry: ReportEntry;
  merges: TrialMerge[];
  titles: Titles;
}

function Answer({ text }: { text: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const isLong = text.length > LONG_ANSWER_CHARS;
  return (
    <div className="col-span-full min-w-0 rounded-lg bg-sunken px-3.5 py-2.5">
      <div
        className={clsx(isLong && !isOpen && "mask-b-from-70% max-h-40 overflow-hidden")}
        // A link that is cut off must not take the focus unseen.
        onFocusCapture={() => setOpen(true)}
      >
        <Markdown text={text} />
      </div>
      {isLong && <FoldButton what="answer" isOpen={isOpen} setOpen={setOpen} />}
    </div>
  );
}

function Warning({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex gap-1.5 text-[0.8125rem] leading-5">
      <LookIcon tone="warn" icon={TriangleAlert} />
      <span className="min-w-0">{children}</span>
    </p>
  );
}

function MergeNotes({ entry: { task }, merges, titles }: EntryProps): ReactNode {
  const results = merges.flatMap(({ result }) => result ?? []);
  const tried = results.flatMap(({ branches }) => branches).find(({ taskId }) => taskId === task.id);
  const pairs = results
    .flatMap(({ conflicts }) => conflicts)
    .filter(({ taskIds }) => taskIds.includes(task.id));
  const leftOut = tried && LEFT_OUT_WORDS[tried.outcome];
  return (
    <>
      {pairs.slice(0, NAMED_RIVALS).map(({ taskIds, files }) => (
        <Warning key={taskIds.join()}>
          Conflicts with <TaskLink id={taskIds.find((id) => id !== task.id)} titles={titles} />
          <Files files={files} />
        </Warning>
      ))}
      {pairs.length > NAMED_RIVALS && <Warning>Conflicts with {pairs.length - NAMED_RIVALS} more</Warning>}
      {leftOut && pairs.length === 0 && (
        <Warning>
          Its branch {leftOut}
          <Files files={tried.files} />
        </Warning>
      )}
    </>
  );
}

function placeInOrder(taskId: string, merges: TrialMerge[]): string | null {
  for (const { result } of merges) {
    const order = result ? orderOf(result) : [];
    const index = order.findIndex((each) => each.taskId === taskId);
    if (index >= 0) return order.length > 1 ? `merge ${index + 1} of ${order.length}` : null;
    if (result?.branches.some((each) => each.taskId === taskId && each.outcome in LEFT_OUT_WORDS))
      return "not in the order";
  }
  return null;
}

export function EntryRow({ entry, merges, titles }: EntryProps): ReactNode {
  const { task, section, reason, proof, parentId } = entry;
  const answer = task.verdict === "noChange" ? task.summary : null;
  const facts = [
    task.repoName,
    placeInOrder(task.id, merges),
    proof && plural(proof.files, "file"),
    proof && proof.flags > 0 && plural(proof.flags, "flag"),
    task.createdBy.name,
    task.usage.usd === null && task.usage.knownUsd < 0.01 ? "cost unknown" : formatCost(task.usage),
  ].filter(Boolean);
  return (
    <li className="grid grid-cols-1 gap-x-6 gap-y-2.5 px-4 py-3 sm:grid-cols-[minmax(0,1fr)_auto]">
      <div className="wrap-anywhere min-w-0 space-y-1">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <h3 className="min-w-0 font-medium">
            <Link href={`/tasks/${task.id}`} className="rounded hover:underline">
              {task.title}
            </Link>
          </h3>
          {section !== "answered" && <ResultBadges task={task} />}
        </div>
        {!(section === "answered" && answer) && (
          <p className="text-[0.8125rem]">
            {entry.action === "decide" ? (
              <Exact text={reason} />
            ) : (
              <Sentence text={splitGitText(reason).advice} />
            )}
            {proof && proof.headline !== reason && (
              <span className="text-muted">
                {" "}
                <Sentence text={proof.headline} />
              </span>
            )}
          </p>
        )}
        {parentId && (
          <p className="flex gap-1.5 text-[0.8125rem] leading-5">
            <LookIcon tone="neutral" icon={CornerDownRight} />
            <span className="min-w-0">
              Builds on <TaskLink id={parentId} titles={titles} />
            </span>
          </p>
        )}
        <MergeNotes entry={entry} merges={merges} titles={titles} />
        <p className="text-muted text-xs">
          {facts.join(" · ")}
          {proof && (
            <>
              {" · "}
              <Link href={`/tasks/${task.id}`} className="link" aria-label={`Proof of ${task.title}`}>
                Proof
              </Link>
            </>
          )}
        </p>
      </div>
      {answer && <Answer text={answer} />}
      <div className="sm:col-start-2 sm:row-start-1">
        <NextActionButton entry={entry} />
      </div>
    </li>
  );
}
