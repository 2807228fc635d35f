import { hasEnded } from "@nightjar/protocol";
import { ChevronRight, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useCanWrite, useRepo } from "../lib/queries.ts";
import { splitGitText } from "../tasks/reasons.ts";
import { Button } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { OutcomeBadge } from "./outcome-badge.tsx";
import { type LatestRehearsal, useLatestRehearsal, useRehearse } from "./queries.ts";

export function RehearseButton({
  repoId,
  again,
  primary,
}: {
  repoId: string;
  again?: boolean;
  primary?: boolean;
}): ReactNode {
  const rehearse = useRehearse(repoId);
  if (!useCanWrite(useRepo(repoId).data?.teamId)) return null;
  return (
    <Button
      variant={primary ? "primary" : "plain"}
      icon={Play}
      busy={rehearse.isPending || rehearse.isSuccess}
      onClick={() => rehearse.mutate()}
    >
      {again ? "Rehearse again" : "Rehearse"}
    </Button>
  );
}

function Latest({ task, report }: LatestRehearsal): ReactNode {
  return (
    <Link href={`/tasks/${task.id}`} className="row-link rounded-lg border px-3!">
      <div className="min-w-0 flex-1">
        <p className="font-medium">
          Latest rehearsal, <Ago time={task.createdAt} />
        </p>
        <p className="wrap-anywhere mt-0.5 line-clamp-2 text-muted text-xs">
          {task.reason ? splitGitText(task.reason.message).advice : `Started by ${task.createdBy.name}`}
        </p>
      </div>
      <OutcomeBadge task={task} report={report} />
      <ChevronRight className="size-4 shrink-0 text-muted" />
    </Link>
  );
}

export function RepoRehearsal({ repoId, hasUnsaved }: { repoId: string; hasUnsaved: boolean }): ReactNode {
  const query = useLatestRehearsal(repoId);
  const isUnderWay = query.data && !hasEnded(query.data.task.status);
  const action = hasUnsaved ? (
    <p className="text-muted text-xs">Save the environment first</p>
  ) : (
    !isUnderWay && <RehearseButton primary repoId={repoId} />
  );
  return (
    <Section
      title="Rehearsal"
      lead="Runs the saved setup, services and checks, and tries the push credential. No model is called and nothing is pushed."
      action={action}
    >
      <Loaded query={query}>
        {(latest) =>
          latest ? <Latest {...latest} /> : <p className="text-muted text-xs">Not rehearsed yet.</p>
        }
      </Loaded>
    </Section>
  );
}
