import type { LeftOut, Task } from "@nightjar/protocol";
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { api } from "../lib/api.ts";
import { Diff } from "../text/diff.tsx";
import { Exact } from "../text/exact.tsx";
import { Notice } from "../ui/notice.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import type { TaskLog } from "./log/task-feed.ts";
import { Panel } from "./panel.tsx";

const POLL_MS = 1000;
const POLL_FOR_MS = 10_000;

/** The worker stores the diff a moment after a checkpoint, and no event says when. */
function useDiff(taskId: string, { checkpointSeq, statusSeq, progress }: TaskLog): UseQueryResult<string> {
  // biome-ignore lint/correctness/useExhaustiveDependencies: it marks when the checkpoint changed
  const checkpointSeenAt = useMemo(() => Date.now(), [checkpointSeq]);
  return useQuery({
    queryKey: ["diff", taskId, statusSeq],
    queryFn: () => api.getDiff(taskId),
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

export function Changes({ task, log }: { task: Task; log: TaskLog }): ReactNode {
  const diff = useDiff(task.id, log);
  const download = diff.data && (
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
      <Loaded query={diff}>
        {(text) => (text === "" ? <Nothing>No files have changed.</Nothing> : <Diff diff={text} />)}
      </Loaded>
    </Panel>
  );
}
