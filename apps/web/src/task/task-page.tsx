"use client";

import type { Task } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { SearchX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { ContextView } from "../agent-config/context-view.tsx";
import { AttemptBar } from "../best-of/attempt-bar.tsx";
import { api, hasStatus } from "../lib/api.ts";
import { usePathId } from "../lib/hooks.ts";
import { useCanWrite } from "../lib/queries.ts";
import { ProofPanel } from "../proof/proof-panel.tsx";
import { RehearsalView } from "../rehearsal/rehearsal-view.tsx";
import { ConnectionBadge } from "../tasks/connection-badge.tsx";
import { TerminalPane, useHasTerminal } from "../terminal/terminal-pane.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded, Loading } from "../ui/states.tsx";
import { Activity } from "./activity.tsx";
import { Changes } from "./changes.tsx";
import { Composer } from "./composer.tsx";
import { Facts } from "./facts.tsx";
import { FeedContext, useFeedPart } from "./feed-context.ts";
import { TaskHeader } from "./header.tsx";
import { HiddenFiles } from "./hidden-files.tsx";
import { TaskFeed } from "./log/task-feed.ts";
import { Network } from "./network.tsx";
import { TodoList } from "./todo-list.tsx";

const PANES = { activity: "Activity", result: "Changes and details", network: "Network", context: "Context" };
type Pane = keyof typeof PANES;

interface PaneSwitchProps {
  panes: Pane[];
  current: Pane;
  className: string;
  onChange(pane: Pane): void;
}

function PaneSwitch({ panes, current, className, onChange }: PaneSwitchProps): ReactNode {
  const hosts = useFeedPart(({ log }) => log?.hosts.length ?? 0);
  return (
    <div className={clsx("flex shrink-0 border-b bg-surface", className)}>
      {panes.map((pane) => (
        <button
          key={pane}
          type="button"
          aria-pressed={pane === current}
          onClick={() => onChange(pane)}
          className="-mb-px flex-auto lg:flex-none lg:px-5 border-transparent border-b-2 py-2.5 font-medium text-[0.8125rem] text-muted focus-visible:-outline-offset-2 aria-pressed:border-accent aria-pressed:text-ink"
        >
          {PANES[pane]}
          {pane === "network" && hosts > 0 && (
            <span aria-hidden className="ml-1.5 rounded-full bg-ink/6 px-1.5 py-px text-xs tabular-nums">
              {hosts}
            </span>
          )}
        </button>
      ))}
    </div>
  );
}

function TaskView({ loaded }: { loaded: Task }): ReactNode {
  const log = useFeedPart((feed) => feed.log);
  const connection = useFeedPart((feed) => feed.connection);
  const canWrite = useCanWrite(loaded.teamId);
  const [pane, setPane] = useState<Pane>("activity");
  const terminal = log?.progress.terminal;
  const hasTerminal = useHasTerminal({ teamId: loaded.teamId, terminal });
  useEffect(() => {
    if (hasTerminal) setPane("activity");
  }, [hasTerminal]);
  if (!log) {
    return (
      <Page title={loaded.title} actions={<ConnectionBadge state={connection} />}>
        <Loading />
      </Page>
    );
  }
  const task = { ...loaded, ...log.progress };
  const header = <TaskHeader task={task} log={log} connection={connection} />;
  if (task.kind === "rehearsal")
    return (
      <>
        {header}
        <RehearsalView task={task} log={log} />
      </>
    );
  const side = pane === "activity" ? "result" : pane;
  // A hidden pane keeps its size, and so its place in the scroll. A narrow screen has room for one at a time.
  const sideClass = (own: Pane): string =>
    clsx(
      "relative col-start-1 row-start-2 min-h-0 min-w-0 divide-y overflow-y-auto bg-surface lg:col-start-2 lg:border-l",
      side !== own && "invisible",
      pane !== own && "max-lg:invisible",
    );
  return (
    <>
      {header}
      {task.bestOfId && <AttemptBar task={task} bestOfId={task.bestOfId} />}
      <ProofPanel task={task} log={log} />
      <PaneSwitch
        panes={["activity", "result", "network", "context"]}
        current={pane}
        className="peer-data-open:hidden lg:hidden"
        onChange={setPane}
      />
      <div className="grid min-h-0 flex-1 grid-cols-1 peer-data-open:hidden grid-rows-[auto_minmax(0,1fr)] lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]">
        <div
          className={clsx(
            "col-start-1 row-span-full flex min-h-0 min-w-0 flex-col",
            pane !== "activity" && "max-lg:invisible",
          )}
        >
          <Activity task={task} log={log} />
          {terminal && <TerminalPane task={task} terminal={terminal} />}
          {/* Only hidden, so that a draft is kept. */}
          <div className={hasTerminal && terminal?.hasStarted ? "hidden" : "contents"}>
            {canWrite && <Composer task={task} />}
          </div>
        </div>
        <PaneSwitch
          panes={["result", "network", "context"]}
          current={side}
          className="col-start-2 border-l max-lg:hidden"
          onChange={setPane}
        />
        <aside aria-label={PANES.result} className={sideClass("result")}>
          <Facts task={task} log={log} />
          <TodoList todos={log.todos} />
          {log.hidden && <HiddenFiles hidden={log.hidden} repoId={task.repoId} />}
          <Changes task={task} log={log} />
        </aside>
        {(["network", "context"] as const).map((own) => (
          <aside
            key={own}
            aria-label={PANES[own]}
            // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
            tabIndex={0}
            className={clsx(sideClass(own), "focus-visible:-outline-offset-2")}
          >
            {side === own && (own === "network" ? <Network hosts={log.hosts} /> : <ContextView />)}
          </aside>
        ))}
      </div>
    </>
  );
}

function FollowedTask({ loaded }: { loaded: Task }): ReactNode {
  const [feed] = useState(() => new TaskFeed(loaded));
  useEffect(() => {
    const following = feed.follow();
    // While the log loads. A font that came after it would have the whole timeline laid out again.
    document.fonts.load('1em "JetBrains Mono Variable"').catch(() => {});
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
