"use client";

import type { Task, TaskStatus } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { ListFilter, MoonStar } from "lucide-react";
import Link from "next/link";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { formatCost, modelId, totalTokens } from "../lib/format.ts";
import { ResultBadges } from "../proof/badges.tsx";
import { WaitingRehearsals } from "../rehearsal/waiting.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { ConnectionBadge } from "./connection-badge.tsx";
import { useLiveTasks } from "./live-tasks.ts";
import { needsPerson, splitGitText } from "./reasons.ts";
import { STATUS_LOOKS, StatusBadge } from "./status.tsx";

const PAGE_ITEMS = 30;
const STATUSES = Object.keys(STATUS_LOOKS) as TaskStatus[];

function TaskRow({ task }: { task: Task }): ReactNode {
  const reason = task.status === "cancelled" ? null : task.reason;
  return (
    <li>
      <Link
        href={`/tasks/${task.id}`}
        prefetch={false}
        className="row-link max-sm:flex-wrap max-sm:gap-y-1.5"
      >
        <div className="min-w-0 flex-1">
          <p className="wrap-anywhere line-clamp-2 font-medium sm:line-clamp-1">{task.title}</p>
          <p className="wrap-anywhere mt-0.5 line-clamp-2 text-muted text-xs sm:line-clamp-1">
            {task.repoName} · <Ago time={task.updatedAt} /> ·{" "}
            {reason ? splitGitText(reason.message).advice : task.createdBy.name}
            {task.bestOfId && ` · An attempt by ${modelId(task.model)}`}
          </p>
        </div>
        <span className="flex flex-wrap gap-1.5 empty:hidden max-sm:order-last max-sm:w-full">
          <ResultBadges task={task} />
        </span>
        {totalTokens(task.usage) > 0 && (
          <span className="min-w-10 text-right text-muted text-xs tabular-nums max-sm:hidden">
            {formatCost(task.usage).replace("Unknown", "Cost unknown")}
          </span>
        )}
        <span className="flex justify-end sm:w-26">
          <StatusBadge task={task} />
        </span>
      </Link>
    </li>
  );
}

function Rows({ label, tasks, urgent }: { label: string; tasks: Task[]; urgent?: boolean }): ReactNode {
  if (tasks.length === 0) return null;
  return (
    <section aria-label={label} className={clsx("card overflow-hidden", urgent && "border-warn/35")}>
      {urgent && (
        <h2 className="border-warn/20 border-b bg-warn-soft px-4 py-2 font-medium text-warn text-xs">
          {label}
        </h2>
      )}
      <ul className="divide-y">
        {tasks.map((task) => (
          <TaskRow key={task.id} task={task} />
        ))}
      </ul>
    </section>
  );
}

function Filters({ current }: { current?: TaskStatus }): ReactNode {
  return (
    <nav aria-label="Filter by status" className="flex flex-wrap gap-1">
      {[undefined, ...STATUSES].map((status) => (
        <Link
          key={status ?? "all"}
          href={status ? `/?status=${status}` : "/"}
          prefetch={false}
          aria-current={status === current}
          className={clsx(
            "rounded-full border px-3 py-1 font-medium text-xs pointer-coarse:py-2",
            status === current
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

function NoTasks({ status }: { status?: TaskStatus }): ReactNode {
  if (status)
    return (
      <Empty icon={ListFilter} title={`No ${status} tasks`}>
        Any that come will show here by themselves.
      </Empty>
    );
  return (
    <Empty
      icon={MoonStar}
      title="A quiet night"
      action={
        <ButtonLink href="/new-task" variant="primary">
          Start the first task
        </ButtonLink>
      }
    >
      Describe a change. An agent makes it in a sandbox and hands it back as a branch.
    </Empty>
  );
}

export function TaskList(): ReactNode {
  const wanted = useSearchParams().get("status");
  const status = STATUSES.find((known) => known === wanted);
  const connection = useLiveTasks();
  const list = useInfiniteQuery({
    queryKey: ["tasks", "list", status],
    queryFn: ({ pageParam }) => api.listTasks({ status, after: pageParam, limit: PAGE_ITEMS }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
  // Asked for apart, so that an old task which needs a person is not lost on a later page.
  const waiting = useQuery({
    queryKey: ["tasks", "waiting"],
    queryFn: () => allItems((after) => api.listTasks({ status: "waiting", after })),
  });
  const urgent = status ? [] : (waiting.data?.filter(needsPerson) ?? []);
  return (
    <Page title="Tasks" actions={<ConnectionBadge state={connection} />}>
      <Filters current={status} />
      <WaitingRehearsals />
      <Rows urgent label="Waiting for a person" tasks={urgent} />
      <Loaded query={list}>
        {(tasks) =>
          tasks.length === 0 ? (
            <NoTasks status={status} />
          ) : (
            <Rows label="Tasks" tasks={tasks.filter((task) => !urgent.some(({ id }) => id === task.id))} />
          )
        }
      </Loaded>
      {list.hasNextPage && (
        <Button className="w-full" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show older tasks
        </Button>
      )}
    </Page>
  );
}
