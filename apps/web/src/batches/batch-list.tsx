"use client";

import type { Batch } from "@nightjar/protocol";
import { Layers, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { formatUsd, plural } from "../lib/format.ts";
import { usePages } from "../lib/pages.ts";
import { useCanWrite } from "../lib/queries.ts";
import { ConnectionBadge } from "../tasks/connection-badge.tsx";
import { useLiveTasks } from "../tasks/live-tasks.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Page } from "../ui/page.tsx";
import { ShowMore } from "../ui/show-more.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { BatchBadge, ProgressBar, taskCount } from "./progress.tsx";
import { BATCHES_KEY } from "./queries.ts";
import { useTeamName } from "./teams.tsx";

const POLL_MS = 10_000;

function BatchRow({ batch }: { batch: Batch }): ReactNode {
  const { id, name, status, scheduleId, createdBy, startAt, spentUsd, maxUsd } = batch;
  const facts = [
    useTeamName(batch.teamId),
    plural(taskCount(batch), "task"),
    scheduleId ? "On a schedule" : createdBy.name,
  ];
  return (
    <li>
      <Link href={`/batches/${id}`} className="row-link max-sm:flex-wrap max-sm:gap-y-2">
        <div className="min-w-0 flex-1">
          <p className="wrap-anywhere line-clamp-2 font-medium sm:line-clamp-1">{name}</p>
          <p className="wrap-anywhere mt-0.5 text-muted text-xs">
            {facts.filter(Boolean).join(" · ")} · {status === "scheduled" && "Starts "}
            <Ago time={startAt} />
          </p>
        </div>
        <div className="flex items-center gap-3 max-sm:order-last max-sm:w-full">
          <ProgressBar counts={batch.counts} className="h-1.5 flex-1 sm:w-36" />
          <span className="w-28 text-right text-muted text-xs tabular-nums">
            {formatUsd(spentUsd)}
            {maxUsd !== null && ` of ${formatUsd(maxUsd)}`}
          </span>
        </div>
        <span className="flex justify-end sm:w-26">
          <BatchBadge batch={batch} />
        </span>
      </Link>
    </li>
  );
}

export function BatchList(): ReactNode {
  const connection = useLiveTasks();
  const query = usePages(BATCHES_KEY, (after) => api.batches.listBatches({ after, limit: 30 }), {
    refetchInterval: POLL_MS,
  });
  const actions = (
    <div className="flex items-center gap-2">
      <ConnectionBadge state={connection} />
      {useCanWrite() && (
        <ButtonLink href="/new-batch" icon={Plus}>
          New batch
        </ButtonLink>
      )}
    </div>
  );
  return (
    <Page title="Batches" lead="Tasks that share a budget, a deadline and one report." actions={actions}>
      <Loaded query={query}>
        {(batches) =>
          batches.length === 0 ? (
            <Empty icon={Layers} title="No batch yet">
              Queue a night's work from a list, a CSV or the forge's issues, and read one report in the
              morning.
            </Empty>
          ) : (
            <ul className="card divide-y overflow-hidden">
              {batches.map((batch) => (
                <BatchRow key={batch.id} batch={batch} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Page>
  );
}
