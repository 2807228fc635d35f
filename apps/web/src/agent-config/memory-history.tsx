import type { MemoryChange } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { clsx } from "clsx";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { usePages } from "../lib/pages.ts";
import { Exact } from "../text/exact.tsx";
import { Button } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Badge, Notice, TONE_BOX, TONE_TEXT, type Tone } from "../ui/notice.tsx";
import { ShowMore } from "../ui/show-more.tsx";
import { Loaded } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";

const PAGE_ITEMS = 10;

interface HistoryProps {
  repoId: string;
  canWrite: boolean;
  onReverted(): Promise<void>;
}

function Lines({ label, lines, tone }: { label: string; lines: string[]; tone: Tone }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <div className={clsx("rounded-md px-2 py-1", TONE_BOX[tone])}>
      <p className={clsx("font-medium text-xs", TONE_TEXT[tone])}>{label}</p>
      <p className="wrap-anywhere whitespace-pre-wrap font-mono text-code">
        <Exact text={lines.join("\n")} />
      </p>
    </div>
  );
}

function Change({
  change,
  isReverted,
  repoId,
  canWrite,
  onReverted,
}: HistoryProps & { change: MemoryChange; isReverted: boolean }): ReactNode {
  const { id, version, task, by, reverts, added, removed, at } = change;
  const revert = useMutation({
    mutationFn: () => api.agentConfig.revertMemoryChange(repoId, id).then(onReverted),
  });
  return (
    <li className="space-y-2 p-3">
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1">
          <p className="truncate font-medium text-[0.8125rem]">
            {task ? (
              <Link href={`/tasks/${task.id}`} className="text-accent hover:underline">
                {task.title}
              </Link>
            ) : (
              by?.name
            )}
          </p>
          <p className="text-muted text-xs">
            Change {version}
            {task && ", by a task"}
            {reverts !== null && `, which reverts change ${reverts}`} · <Ago time={at} />
          </p>
        </div>
        {isReverted && <Badge>Reverted</Badge>}
        {canWrite && !isReverted && (
          <Button
            icon={Undo2}
            aria-label={`Revert change ${version}`}
            busy={revert.isPending}
            onClick={() => revert.mutate()}
          >
            Revert
          </Button>
        )}
      </div>
      <Lines label="Removed" lines={removed} tone="bad" />
      <Lines label="Added" lines={added} tone="good" />
      {revert.error && <Notice tone="bad">{revert.error.message}</Notice>}
    </li>
  );
}

export function MemoryHistory(props: HistoryProps): ReactNode {
  const query = usePages(["memory", props.repoId, "changes"], (after) =>
    api.agentConfig.listMemoryChanges(props.repoId, { after, limit: PAGE_ITEMS }),
  );
  return (
    <div className="mt-3 space-y-3">
      <Loaded query={query}>
        {(changes) => (
          <ul className="divide-y rounded-lg border">
            {changes.map((change) => (
              <Change
                key={change.id}
                {...props}
                change={change}
                isReverted={changes.some(({ reverts }) => reverts === change.version)}
              />
            ))}
          </ul>
        )}
      </Loaded>
      <ShowMore query={query} label="Show earlier changes" />
    </div>
  );
}
