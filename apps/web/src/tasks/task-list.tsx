"use client";

import { TaskStatus, VERDICT_WORDS, Verdict } from "@nightjar/protocol";
import { clsx } from "clsx";
import { ListFilter, MoonStar, SearchX } from "lucide-react";
import { createSerializer, type inferParserType, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { BudgetWarnings } from "../budgets/budget-warnings.tsx";
import {
  DayFields,
  FilterBar,
  FilterField,
  SearchField,
  TaskFilterFields,
} from "../insights/filter-fields.tsx";
import { RightNow } from "../insights/right-now.tsx";
import { DAYS, given, inUrl, SEARCH, spanOf, TASK_FILTERS } from "../insights/url-state.ts";
import { api } from "../lib/api.ts";
import { usePages } from "../lib/pages.ts";
import { useCanWrite } from "../lib/queries.ts";
import { WaitingRehearsals } from "../rehearsal/waiting.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Page } from "../ui/page.tsx";
import { ShowMore } from "../ui/show-more.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ConnectionBadge } from "./connection-badge.tsx";
import { useLiveTasks } from "./live-tasks.ts";
import { STATUS_LOOKS } from "./status.tsx";
import { TaskRows, UrgentRows } from "./task-rows.tsx";
import { useUrgentTasks } from "./urgent-tasks.ts";

const PAGE_ITEMS = 30;
const STATUSES = Object.keys(STATUS_LOOKS) as TaskStatus[];
const VERDICTS = Verdict.options.map((id) => ({ id, name: VERDICT_WORDS[id] }));
const FILTERS = { q: SEARCH, status: inUrl(TaskStatus), verdict: inUrl(Verdict), ...TASK_FILTERS, ...DAYS };
const linkTo = createSerializer(FILTERS);

type Filters = inferParserType<typeof FILTERS>;

function StatusLinks({ filters }: { filters: Filters }): ReactNode {
  return (
    <nav aria-label="Filter by status" className="flex flex-wrap gap-1">
      {[null, ...STATUSES].map((status) => (
        <Link
          key={status ?? "all"}
          href={linkTo("/", { ...filters, status })}
          scroll={false}
          aria-current={status === filters.status}
          className={clsx(
            "rounded-full border px-3 py-1 font-medium text-xs pointer-coarse:py-2",
            status === filters.status
              ? "border-edge bg-surface shadow-xs"
              : "border-transparent text-muted hover:text-ink",
          )}
        >
          {status ? STATUS_LOOKS[status].label : "All"}
        </Link>
      ))}
    </nav>
  );
}

function NoTasks({ filters: { status, ...others } }: { filters: Filters }): ReactNode {
  const canWrite = useCanWrite();
  if (Object.values(others).some(Boolean))
    return (
      <Empty icon={SearchX} title="No task matches">
        Try other words or fewer filters. Search looks at the start of each word in prompts and branches.
      </Empty>
    );
  if (status)
    return (
      <Empty icon={ListFilter} title={`No ${status} tasks`}>
        Any that come will show here by themselves.
      </Empty>
    );
  const start = (
    <ButtonLink href="/new-task" variant="primary">
      Start the first task
    </ButtonLink>
  );
  return (
    <Empty icon={MoonStar} title="A quiet night" action={canWrite && start}>
      {canWrite
        ? "Describe a change. An agent makes it in a sandbox and hands it back as a branch."
        : "Your teams' tasks will show here."}
    </Empty>
  );
}

export function TaskList(): ReactNode {
  const [filters, set] = useQueryStates(FILTERS);
  const { q, status: _, ...folded } = filters;
  const query = { ...given(filters), ...spanOf(filters), limit: PAGE_ITEMS };
  const isNarrowed = Object.values(filters).some(Boolean);
  const connection = useLiveTasks();
  const list = usePages(["tasks", "list", query], (after) => api.listTasks({ ...query, after }), {
    keepsPrevious: true,
  });
  const urgent = useUrgentTasks({ enabled: !isNarrowed });
  return (
    <Page title="Tasks" actions={<ConnectionBadge state={connection} />}>
      <BudgetWarnings />
      <RightNow />
      <div className="space-y-3">
        <FilterBar
          first={<SearchField label="Search tasks" value={q} onChange={(text) => set({ q: text })} />}
          values={folded}
          onClear={() => set(null)}
        >
          <FilterField
            label="Verdict"
            options={VERDICTS}
            value={filters.verdict}
            onChange={(verdict) => set({ verdict: verdict as Verdict | null })}
          />
          <TaskFilterFields values={filters} onChange={set} />
          <DayFields values={filters} onChange={set} />
        </FilterBar>
        <StatusLinks filters={filters} />
      </div>
      <WaitingRehearsals />
      <UrgentRows tasks={urgent} />
      <Loaded query={list}>
        {(tasks) =>
          tasks.length === 0 ? (
            <NoTasks filters={filters} />
          ) : (
            <TaskRows tasks={tasks.filter((task) => !urgent.some(({ id }) => id === task.id))} />
          )
        }
      </Loaded>
      <ShowMore query={list} label="Show older tasks" />
    </Page>
  );
}
