import type { Schedule } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Ellipsis, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTeamName } from "../batches/teams.tsx";
import { api } from "../lib/api.ts";
import { formatUsd, plural } from "../lib/format.ts";
import { useOnward } from "../lib/hooks.ts";
import { useCanWrite } from "../lib/queries.ts";
import { modeLabel } from "../tasks/modes.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Menu } from "../ui/menu.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { showError } from "../ui/show-error.ts";
import { Ago } from "../ui/time.tsx";
import { History } from "./history.tsx";
import { formatRun } from "./timing-fields.tsx";

interface CardProps {
  schedule: Schedule;
  onEdit(): void;
}

function Controls({ schedule: { id, name, paused }, onEdit }: CardProps): ReactNode {
  const onward = useOnward();
  const queryClient = useQueryClient();
  const [isDeleting, setDeleting] = useState(false);
  const reload = (): Promise<void> => queryClient.invalidateQueries({ queryKey: ["schedules"] });
  const toggle = useMutation({
    mutationFn: () => api.batches.updateSchedule(id, { paused: !paused }),
    onSuccess: reload,
    onError: showError,
  });
  const run = useMutation({
    mutationFn: () => api.batches.runSchedule(id),
    onSuccess: ({ batchId }) => onward.push(`/batches/${batchId}`),
    onError: showError,
  });
  return (
    <div className="flex gap-2">
      <Button busy={run.isPending} onClick={() => run.mutate()}>
        Run now
      </Button>
      <Button icon={paused ? Play : Pause} busy={toggle.isPending} onClick={() => toggle.mutate()}>
        {paused ? "Resume" : "Pause"}
      </Button>
      <Menu
        trigger={<Button variant="quiet" icon={Ellipsis} aria-label={`More for ${name}`} />}
        actions={[
          { label: "Edit", icon: Pencil, run: onEdit },
          { label: "Delete", icon: Trash2, run: () => setDeleting(true) },
        ]}
      />
      {isDeleting && (
        <DeleteDialog
          title={`Delete “${name}”?`}
          lead="Its history goes with it. The batches that it made are kept."
          onDelete={() => api.batches.deleteSchedule(id).then(reload)}
          onClose={() => setDeleting(false)}
        />
      )}
    </div>
  );
}

export function ScheduleCard({ schedule, onEdit }: CardProps): ReactNode {
  const {
    name,
    teamId,
    inWords,
    timeZone,
    nextRuns,
    paused,
    trouble,
    tasks,
    mode,
    settings,
    maxUsd,
    author,
    lastFiring,
  } = schedule;
  const grants = [
    ...(settings?.permissions?.allow ?? []),
    ...(settings?.sandbox?.network?.allowedDomains ?? []),
  ];
  const team = useTeamName(teamId);
  const canWrite = useCanWrite(teamId);
  const facts = {
    "Next runs":
      nextRuns
        .slice(0, 3)
        .map((run) => formatRun(run, timeZone))
        .join("\n") || "None while it is paused",
    [`${plural(tasks.length, "task")}${maxUsd ? `, for up to ${formatUsd(maxUsd)}` : ""}`]: tasks
      .map(({ prompt }) => prompt.split("\n")[0])
      .join("\n"),
    "Standing permissions": [modeLabel(mode ?? "acceptEdits"), grants.join(", ")].filter(Boolean).join("\n"),
  };
  return (
    <li aria-label={name} className="card space-y-4 p-4 sm:p-5">
      <div className="flex flex-wrap items-start justify-between gap-3">
        <div className="wrap-anywhere min-w-0 flex-1 basis-64">
          <h2 className="flex items-center gap-2 font-semibold text-base">
            {name} {paused && <Badge tone={trouble ? "warn" : "neutral"}>Paused</Badge>}
          </h2>
          <p className="mt-0.5 text-muted">
            {[`${inWords} (${timeZone})`, team, `As ${author.name}`].filter(Boolean).join(" · ")}
          </p>
        </div>
        {canWrite && <Controls schedule={schedule} onEdit={onEdit} />}
      </div>
      {trouble && <Notice tone="warn">{trouble}</Notice>}
      <dl className="grid gap-4 sm:grid-cols-[1fr_2fr_1fr]">
        {Object.entries(facts).map(([term, value]) => (
          <div key={term} className="min-w-0">
            <dt className="text-muted text-xs">{term}</dt>
            <dd className="wrap-anywhere mt-0.5 line-clamp-4 whitespace-pre-line">{value}</dd>
          </div>
        ))}
      </dl>
      {lastFiring && (
        <Disclosure
          className="border-t pt-3"
          summaryClassName="w-fit text-muted hover:text-ink"
          summary={
            <span>
              History · Last {lastFiring.outcome} <Ago time={lastFiring.dueAt} />
            </span>
          }
        >
          <History schedule={schedule} />
        </Disclosure>
      )}
    </li>
  );
}
