import type { DiffQuery, LeftOut, Task } from "@nightjar/protocol";
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { api } from "../lib/api.ts";
import { useCanWrite } from "../lib/queries.ts";
import { Diff } from "../text/diff.tsx";
import { type DiffFile, diffFiles } from "../text/diff-files.ts";
import { Exact } from "../text/exact.tsx";
import { Notice } from "../ui/notice.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import type { TaskLog } from "./log/task-feed.ts";
import { Panel } from "./panel.tsx";
import { CommentableLine } from "./review/commentable-line.tsx";
import { toRequest } from "./review/comments.ts";
import { OtherComments } from "./review/other-comments.tsx";
import { SendReview } from "./review/send-review.tsx";
import { ReviewContext, useSavedReview } from "./review/use-review.ts";

type Since = NonNullable<DiffQuery["since"]>;

const VIEWS: { since: Since; label: string; nothing: string }[] = [
  { since: "base", label: "All changes", nothing: "No files have changed." },
  { since: "lastTurn", label: "Since the last turn", nothing: "No files have changed in this turn." },
];
const POLL_MS = 1000;
const POLL_FOR_MS = 10_000;

/** The worker stores the diff a moment after a checkpoint, and no event says when. */
function useDiff(taskId: string, log: TaskLog, since: Since, enabled = true): UseQueryResult<string> {
  const { checkpointSeq, statusSeq, progress } = log;
  // biome-ignore lint/correctness/useExhaustiveDependencies: it marks when the checkpoint changed
  const checkpointSeenAt = useMemo(() => Date.now(), [checkpointSeq]);
  return useQuery({
    queryKey: ["diff", taskId, since, statusSeq],
    queryFn: () => api.getDiff(taskId, { since }),
    enabled,
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state }) =>
      progress.status === "running" && state.dataUpdatedAt < checkpointSeenAt + POLL_FOR_MS && POLL_MS,
  });
}

function LeftOutFiles({ files }: { files: LeftOut[] }): ReactNode {
  if (files.length === 0) return null;
  return (
    <Notice tone="warn" title="Left out of the checkpoint">
      These are not in the diff, will not be pushed, and would not survive a rewind.
      <ul className="mt-2 space-y-1 text-xs">
        {files.map(({ path, reason }) => (
          <li key={path}>
            <code className="font-medium">
              <Exact text={path} />
            </code>{" "}
            <span className="text-muted">{reason}</span>
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function useFiles(diff = ""): DiffFile[] {
  return useMemo(() => diffFiles(diff) ?? [], [diff]);
}

function SinceSwitch({ current, onChange }: { current: Since; onChange(since: Since): void }): ReactNode {
  return (
    <div className="flex w-fit gap-0.5 rounded-lg bg-ink/6 p-0.5">
      {VIEWS.map(({ since, label }) => (
        <button
          key={since}
          type="button"
          aria-pressed={since === current}
          onClick={() => onChange(since)}
          className="h-7 rounded-md px-2.5 font-medium text-muted text-xs hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:shadow-xs pointer-coarse:h-8"
        >
          {label}
        </button>
      ))}
    </div>
  );
}

export function Changes({ task, log }: { task: Task; log: TaskLog }): ReactNode {
  const [since, setSince] = useState<Since>("base");
  const review = useSavedReview(task.id);
  const canWrite = useCanWrite(task.teamId);
  const hasEarlierTurn = task.turn > 1;
  const whole = useDiff(task.id, log, "base");
  // Also for a draft that was written in that view.
  const isNeeded = since === "lastTurn" || review.comments.length > 0;
  const recent = useDiff(task.id, log, "lastTurn", hasEarlierTurn && isNeeded);
  const files = { whole: useFiles(whole.data), sinceLastTurn: useFiles(recent.data) };
  const [diff, shown] = since === "base" ? [whole, files.whole] : [recent, files.sinceLastTurn];
  const download = whole.data && (
    <a
      href={api.diffUrl(task.id)}
      download={`nightjar-${task.id}.patch`}
      className="flex items-center gap-1 rounded text-muted text-xs hover:text-ink"
    >
      <Download className="size-3.5" />
      Download the patch
    </a>
  );
  return (
    <Panel title="Changes" aside={download}>
      <LeftOutFiles files={log.leftOut} />
      {hasEarlierTurn && <SinceSwitch current={since} onChange={setSince} />}
      <ReviewContext value={review}>
        <Loaded query={diff}>
          {(text) => (
            <>
              {canWrite && <OtherComments shown={shown} />}
              {canWrite && shown.length > 0 && (
                <p className="text-muted text-xs">
                  Choose a line to comment on it.
                  <span className="pointer-coarse:hidden">
                    {" "}
                    In a file, the arrow keys go from line to line.
                  </span>
                </p>
              )}
              {text === "" ? (
                <Nothing>{VIEWS.find((view) => view.since === since)?.nothing}</Nothing>
              ) : (
                <Diff diff={text} Row={canWrite ? CommentableLine : undefined} />
              )}
              {canWrite && <SendReview taskId={task.id} request={() => toRequest(review, files)} />}
            </>
          )}
        </Loaded>
      </ReviewContext>
    </Panel>
  );
}
