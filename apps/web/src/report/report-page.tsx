"use client";

import type { Me } from "@nightjar/protocol";
import { Boxes, Moon, Users } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import { type ReactNode, Suspense } from "react";
import { useCanWrite, useMe } from "../lib/queries.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Moment } from "../ui/time.tsx";
import { NightPicker, nightInWords } from "./night-picker.tsx";
import { NightSettingsButton } from "./night-settings.tsx";
import { useReport } from "./queries.ts";
import { ReportView } from "./report-view.tsx";

const TITLE = "Morning report";
const IN_URL = { batch: parseAsString, team: parseAsString, night: parseAsString };

function BatchReport({ batchId }: { batchId: string }): ReactNode {
  const report = useReport({ batchId });
  const batch = report.data?.batch;
  const lead = batch && (
    <>
      A batch of <Moment time={batch.createdAt} />, {batch.endedAt ? "at rest since " : "still at work"}
      {batch.endedAt && <Moment time={batch.endedAt} />}.
    </>
  );
  const link = batch && (
    <ButtonLink href={`/batches/${batch.id}`} icon={Boxes}>
      Batch
    </ButtonLink>
  );
  return (
    <Page title={batch ? `Report: ${batch.name}` : "Report"} lead={lead} actions={link}>
      <Loaded query={report}>
        {(data) =>
          data.totals.tasks > 0 ? (
            <ReportView report={data} />
          ) : (
            <Empty icon={Boxes} title="No tasks">
              This batch's tasks have been deleted, or have moved to another team.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

interface NightReportProps {
  teams: Me["teams"];
  teamId: string;
  date: string | undefined;
  onChange(change: { team?: string; night?: string | null }): void;
}

function NightReport({ teams, teamId, date, onChange }: NightReportProps): ReactNode {
  const report = useReport({ teamId, night: date });
  const canWrite = useCanWrite(teamId);
  const night = report.data?.night ?? undefined;
  const newBatch = canWrite && (
    <ButtonLink href="/new-batch" variant="primary">
      Queue a batch
    </ButtonLink>
  );
  return (
    <Page
      title={TITLE}
      lead={night && nightInWords(night)}
      actions={night && canWrite && <NightSettingsButton teamId={teamId} night={night} />}
    >
      <NightPicker teams={teams} teamId={teamId} night={night} onChange={onChange} />
      <div aria-busy={report.isPlaceholderData} className="aria-busy:opacity-60">
        <Loaded query={report}>
          {(data) =>
            data.totals.tasks > 0 ? (
              <ReportView report={data} />
            ) : (
              <Empty icon={Moon} title={night?.isOver ? "A quiet night" : "Nothing yet"} action={newBatch}>
                Queue tasks in the evening, and this page says in the morning what came of each.
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function ChosenReport(): ReactNode {
  const [{ batch, team, night }, change] = useQueryStates(IN_URL, { history: "push" });
  const teams = useMe().data?.teams ?? [];
  if (batch) return <BatchReport batchId={batch} />;
  const teamId = team ?? teams[0]?.id;
  if (teamId)
    return <NightReport teams={teams} teamId={teamId} date={night ?? undefined} onChange={change} />;
  return (
    <Page title={TITLE}>
      <Empty icon={Users} title="You are in no team">
        Each team has its own report. Ask an admin to add you to one.
      </Empty>
    </Page>
  );
}

export function ReportPage(): ReactNode {
  return (
    <Suspense>
      <ChosenReport />
    </Suspense>
  );
}
