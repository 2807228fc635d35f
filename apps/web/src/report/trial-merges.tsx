import type { ConflictFiles, TrialMerge, TrialResult, TriedBranch } from "@nightjar/protocol";
import { CircleCheck, CircleX, GitCompareArrows, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { partition } from "remeda";
import { plural, shortCommit } from "../lib/format.ts";
import { LookIcon } from "../proof/badges.tsx";
import { ReasonText } from "../task/reason-text.tsx";
import { Exact } from "../text/exact.tsx";
import { Spinner } from "../ui/button.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Link } from "../ui/link.tsx";
import { Ago } from "../ui/time.tsx";

export type Titles = Map<string, string>;

const OPEN_ROWS = 5;
const FOLD = "w-fit gap-1! rounded py-0.5 font-medium text-[0.8125rem] text-muted hover:text-ink";

/** Why a branch is not in the order. Those that are merged or gone need no word here. */
export const LEFT_OUT_WORDS: Partial<Record<TriedBranch["outcome"], string>> = {
  conflictsWithBase: "conflicts with the base",
  conflictsWithOthers: "conflicts with the ordered branches",
  needsParent: "builds on a branch that does not merge",
  unrelated: "shares no history with the base",
};

export function TaskLink({ id = "", titles }: { id?: string; titles: Titles }): ReactNode {
  return (
    <Link href={`/tasks/${id}`} className="link">
      {titles.get(id) ?? "A task"}
    </Link>
  );
}

export function Files({ files }: { files: ConflictFiles | null }): ReactNode {
  if (!files?.count) return null;
  const { paths, count } = files;
  return (
    <>
      {" in "}
      {paths.map((path, index) => (
        <span key={path}>
          {index > 0 && ", "}
          <code className="rounded bg-ink/6 px-1 text-code text-ink">
            <Exact text={path} />
          </code>
        </span>
      ))}
      {count > paths.length && ` and ${count - paths.length} more`}
    </>
  );
}

export function orderOf({ branches }: TrialResult): TriedBranch[] {
  return branches.filter(({ outcome }) => outcome === "clean");
}

export function leftOutOf({ branches }: TrialResult): TriedBranch[] {
  return branches.filter(({ outcome }) => outcome in LEFT_OUT_WORDS);
}

function Findings({ result, titles }: { result: TrialResult; titles: Titles }): ReactNode {
  const { conflicts, conflictCount } = result;
  const [order, leftOut] = [orderOf(result), leftOutOf(result)];
  return (
    <>
      {conflictCount > 0 && (
        <Disclosure
          open={conflictCount <= OPEN_ROWS}
          summary={`${plural(conflictCount, "pair")} in conflict`}
          summaryClassName={FOLD}
        >
          <ul aria-label="Conflicts" className="my-1 space-y-1.5 border-warn/50 border-l-2 pl-3">
            {conflicts.map(({ taskIds: [a, b], files }) => (
              <li key={`${a} ${b}`}>
                <TaskLink id={a} titles={titles} /> conflicts with <TaskLink id={b} titles={titles} />
                <Files files={files} />
              </li>
            ))}
            {conflictCount > conflicts.length && <li>And {conflictCount - conflicts.length} more.</li>}
          </ul>
        </Disclosure>
      )}
      <Disclosure open={order.length <= OPEN_ROWS} summary="Suggested order" summaryClassName={FOLD}>
        <ol aria-label="Suggested order" className="my-1 list-decimal space-y-1.5 pl-7 marker:text-muted">
          {order.map(({ taskId }) => (
            <li key={taskId}>
              <TaskLink id={taskId} titles={titles} />
            </li>
          ))}
        </ol>
        <ul aria-label="Left out of the order" className="mt-2 space-y-1.5 text-muted empty:hidden">
          {leftOut.map(({ taskId, outcome, files }) => (
            <li key={taskId}>
              Left out: <TaskLink id={taskId} titles={titles} />
              {!conflicts.some(({ taskIds }) => taskIds.includes(taskId)) && (
                <>
                  {" "}
                  {LEFT_OUT_WORDS[outcome]}
                  <Files files={files} />
                </>
              )}
            </li>
          ))}
        </ul>
      </Disclosure>
    </>
  );
}

function outcomeInWords(result: TrialResult): string {
  const [clean, leftOut] = [orderOf(result).length, leftOutOf(result).length];
  if (clean + leftOut < 2) return leftOut > 0 ? "Its branch does not merge." : "Nothing is in the way.";
  if (leftOut === 0) return `${clean === 2 ? "Both" : `All ${clean}`} branches merge cleanly.`;
  return `${clean > 0 ? `Only ${clean}` : "None"} of the ${clean + leftOut} branches can be merged.`;
}

function TrialRow({ merge, titles }: { merge: TrialMerge; titles: Titles }): ReactNode {
  const { repoName, baseBranch, result, problem, untried, checkedAt } = merge;
  const isClean = result !== null && leftOutOf(result).length === 0;
  return (
    <li className="flex gap-2.5 px-4 py-3">
      {problem && <LookIcon tone="bad" icon={CircleX} />}
      {result && <LookIcon tone={isClean ? "good" : "warn"} icon={isClean ? CircleCheck : TriangleAlert} />}
      {!problem && !result && <Spinner className="mt-0.5 text-muted" />}
      <div className="wrap-anywhere min-w-0 flex-1 space-y-1">
        <div className="flex flex-wrap items-baseline justify-between gap-x-4">
          <h3 className="font-medium">
            {repoName} <span className="font-normal text-muted">onto</span>{" "}
            <code className="text-code">{baseBranch}</code>
          </h3>
          {checkedAt && (
            <p className="text-muted text-xs">
              {result && `At ${shortCommit(result.baseCommit)}, `}checked <Ago time={checkedAt} />
            </p>
          )}
        </div>
        <div>
          {result && outcomeInWords(result)}
          {problem && (
            <ReasonText message={`The trial failed, and is tried again in a few minutes. ${problem}`} />
          )}
          {!problem && !result && "Waiting for a worker to try the merges."}
          {untried > 0 && ` ${untried} more are past the limit, and were not tried.`}
        </div>
        {result && orderOf(result).length + leftOutOf(result).length > 0 && (
          <Findings result={result} titles={titles} />
        )}
      </div>
    </li>
  );
}

export function TrialMerges({ merges, titles }: { merges: TrialMerge[]; titles: Titles }): ReactNode {
  // One prompt sent to thirty repos would otherwise give thirty rows that say nothing.
  const [plain, telling] = partition(
    merges,
    ({ result }) =>
      merges.length > 1 && result !== null && orderOf(result).length < 2 && leftOutOf(result).length === 0,
  );
  return (
    <section aria-label="Trial merge">
      <h2 className="mb-2 flex items-center gap-2 font-semibold text-base">
        <GitCompareArrows className="size-4 text-muted" />
        Trial merge
      </h2>
      <ul className="card divide-y">
        {telling.map((merge) => (
          <TrialRow key={`${merge.repoId} ${merge.baseBranch}`} merge={merge} titles={titles} />
        ))}
        {plain.length > 0 && (
          <li className="wrap-anywhere flex gap-2.5 px-4 py-3">
            <LookIcon tone="good" icon={CircleCheck} />
            No conflict in {plain.map(({ repoName, baseBranch }) => `${repoName} (${baseBranch})`).join(", ")}
            .
          </li>
        )}
      </ul>
      <p className="mt-2 text-muted text-xs">
        Nothing was pushed. The checks ran on each branch alone, and not on the branches together.
      </p>
    </section>
  );
}
