"use client";

import type { Task } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { SearchX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { api, hasStatus } from "../lib/api.ts";
import { usePathId } from "../lib/hooks.ts";
import { ConnectionBadge } from "../tasks/connection-badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded, Loading } from "../ui/states.tsx";
import { Activity } from "./activity.tsx";
import { Changes } from "./changes.tsx";
import { Composer } from "./composer.tsx";
import { Facts } from "./facts.tsx";
import { FeedContext, useFeedPart } from "./feed-context.ts";
import { TaskHeader } from "./header.tsx";
import { TaskFeed } from "./log/task-feed.ts";
import { TodoList } from "./todo-list.tsx";

const PANES = { activity: "Activity", result: "Changes and details" };
type Pane = keyof typeof PANES;

/** A narrow screen has room for one pane at a time. */
function PaneSwitch({ current, onChange }: { current: Pane; onChange(pane: Pane): void }): ReactNode {
  return (
    <div className="flex shrink-0 border-b bg-surface lg:hidden">
      {(Object.keys(PANES) as Pane[]).map((pane) => (
        <button
          key={pane}
          type="button"
          aria-pressed={pane === current}
          onClick={() => onChange(pane)}
          className="-mb-px flex-1 border-transparent border-b-2 py-2.5 font-medium text-[0.8125rem] text-muted focus-visible:-outline-offset-2 aria-pressed:border-accent aria-pressed:text-ink"
        >
          {PANES[pane]}
        </button>
      ))}
    </div>
  );
}

function TaskView({ loaded }: { loaded: Task }): ReactNode {
  const log = useFeedPart((feed) => feed.log);
  const connection = useFeedPart((feed) => feed.connection);
  const [pane, setPane] = useState<Pane>("activity");
  // Part of a log would show approvals that have long been decided.
  if (!log || log.progress.lastSeq < loaded.lastSeq) {
    return (
      <Page title={loaded.title} actions={<ConnectionBadge state={connection} />}>
        <Loading />
      </Page>
    );
  }
  const task = { ...loaded, ...log.progress };
  // The hidden pane keeps its size, and so its place in the scroll.
  const paneClass = (own: Pane): string =>
    clsx("col-start-1 row-start-1 min-h-0 min-w-0", pane !== own && "max-lg:invisible");
  return (
    <>
      <TaskHeader task={task} isCancelling={log.isCancelling} connection={connection} />
      <PaneSwitch current={pane} onChange={setPane} />
      <div className="grid min-h-0 flex-1 grid-cols-1 grid-rows-1 lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]">
        <div className={clsx(paneClass("activity"), "flex flex-col")}>
          <Activity task={task} log={log} />
          <Composer task={task} />
        </div>
        <aside
          aria-label={PANES.result}
          className={clsx(
            paneClass("result"),
            "relative divide-y overflow-y-auto bg-surface lg:col-start-2 lg:border-l",
          )}
        >
          <Facts task={task} log={log} />
          <TodoList todos={log.todos} />
          <Changes task={task} log={log} />
        </aside>
      </div>
    </>
  );
}

function FollowedTask({ loaded }: { loaded: Task }): ReactNode {
  const [feed] = useState(() => new TaskFeed(loaded.id));
  useEffect(() => {
    const following = feed.follow();
    return () => following.close();
  }, [feed]);
  return (
    <FeedContext value={feed}>
      <TaskView loaded={loaded} />
    </FeedContext>
  );
}

export function TaskPage(): ReactNode {
  const id = usePathId();
  // Read once: from then on the log says all that changes.
  const query = useQuery({
    queryKey: ["task", id],
    queryFn: () => api.getTask(id ?? ""),
    enabled: id !== undefined,
    staleTime: "static",
    gcTime: 0,
  });
  if (query.data) return <FollowedTask key={query.data.id} loaded={query.data} />;
  return (
    <Page title="Task">
      {hasStatus(query.error, 404) ? (
        <Empty icon={SearchX} title="No such task" action={<ButtonLink href="/">Go to tasks</ButtonLink>}>
          The address may be mistyped, or the task may have been deleted.
        </Empty>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}
