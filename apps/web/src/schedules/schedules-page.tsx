"use client";

import { allItems } from "@nightjar/sdk";
import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Plus } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { InTeam } from "../batches/teams.tsx";
import { api } from "../lib/api.ts";
import { useCanWrite } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ScheduleCard } from "./schedule-card.tsx";
import { ScheduleForm } from "./schedule-form.tsx";

const POLL_MS = 15_000;
const NEW = "new";

export function SchedulesPage(): ReactNode {
  const [editing, edit] = useQueryState("edit", { history: "push" });
  const query = useQuery({
    queryKey: ["schedules"],
    queryFn: () => allItems((after) => api.batches.listSchedules({ after })),
    refetchInterval: POLL_MS,
  });
  const saved = query.data?.find(({ id }) => id === editing);
  const canWrite = useCanWrite(saved?.teamId);
  if (canWrite && (saved || editing === NEW))
    return (
      <Page key={editing} narrow title={saved ? "Edit the schedule" : "New schedule"}>
        <InTeam teamId={saved?.teamId}>
          {(means) => (
            <ScheduleForm key={means.teamId} means={means} saved={saved} onDone={() => edit(null)} />
          )}
        </InTeam>
      </Page>
    );
  const add = canWrite && (
    <Button icon={Plus} onClick={() => edit(NEW)}>
      New schedule
    </Button>
  );
  return (
    <Page title="Schedules" lead="Batches that come round by the clock." actions={add}>
      <Loaded query={query}>
        {(schedules) =>
          schedules.length === 0 ? (
            <Empty icon={CalendarClock} title="No schedule yet">
              Have chores such as dependency updates done each night or each week, with permissions that you
              give once.
            </Empty>
          ) : (
            <ul className="space-y-4">
              {schedules.map((schedule) => (
                <ScheduleCard key={schedule.id} schedule={schedule} onEdit={() => edit(schedule.id)} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}
