"use client";

import type { DecisionResult, Inbox, Task } from "@nightjar/protocol";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Inbox as InboxIcon } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { sumBy } from "remeda";
import { toast } from "sonner";
import { oneOfEachBatch, StoppedBatchRow } from "../batches/stopped-batches.tsx";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { useUrgentTasks } from "../tasks/urgent-tasks.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { GroupCard } from "./group-card.tsx";
import { KeyLegend, useInboxKeys } from "./keys.tsx";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { INBOX_POLL_MS } from "./use-inbox-count.ts";

interface GroupsProps {
  inbox: Inbox;
  onResults(results: DecisionResult[]): Promise<void>;
}

function Groups({ inbox: { items, pending }, onResults }: GroupsProps): ReactNode {
  const list = useRef<HTMLUListElement>(null);
  useInboxKeys(list);
  const listed = sumBy(items, ({ entries }) => entries.length);
  return (
    <div className="space-y-3">
      <div className="flex flex-wrap items-center justify-between gap-2 text-muted text-xs">
        <p role="status">
          {plural(items.length, "decision")} for {plural(listed, "request")}
          {pending > listed && `. ${pending - listed} newer ones follow as these are decided.`}
        </p>
        {useCanWrite() && <KeyLegend />}
      </div>
      <ul ref={list} aria-label="Decisions" className="space-y-4">
        {items.map((group) => (
          <GroupCard key={group.key} group={group} onResults={onResults} />
        ))}
      </ul>
    </div>
  );
}

function StoppedBatches({ tasks }: { tasks: Task[] }): ReactNode {
  return (
    <section aria-label="Stopped batches">
      <h2 className="mb-2 font-semibold text-base">Stopped batches</h2>
      <ul className="card divide-y">
        {tasks.map((task) => (
          <StoppedBatchRow key={task.batchId} task={task} />
        ))}
      </ul>
    </section>
  );
}

export function InboxPage(): ReactNode {
  const queryClient = useQueryClient();
  const [partial, setPartial] = useState<Outcome>();
  const query = useQuery({
    queryKey: ["inbox", "groups"],
    queryFn: () => api.budgets.getInbox(),
    refetchInterval: INBOX_POLL_MS,
    // An earlier visit's cards would give way to others under the finger.
    gcTime: 0,
  });
  const stopped = oneOfEachBatch(useUrgentTasks({ refetchInterval: INBOX_POLL_MS }));

  async function onResults(results: DecisionResult[]): Promise<void> {
    const outcome = outcomeOf(results);
    const isWhole = outcome.exceptions.length === 0;
    setPartial(isWhole ? undefined : outcome);
    if (isWhole) toast.success(outcome.title);
    await queryClient.invalidateQueries({ queryKey: ["inbox"] });
  }

  return (
    <Page
      narrow
      title="Inbox"
      lead="What your teams' tasks are waiting for. The same request is one decision."
    >
      {query.isRefetchError && (
        <Notice tone="warn" title="This may be out of date">
          {query.error.message}
        </Notice>
      )}
      <Loaded query={query}>
        {(inbox) =>
          inbox.items.length === 0 ? (
            <Empty icon={InboxIcon} title="Nothing is waiting for a decision">
              Commands, hosts, plans, questions and pushes that need a person appear here as they come.
            </Empty>
          ) : (
            <Groups inbox={inbox} onResults={onResults} />
          )
        }
      </Loaded>
      {query.data && stopped.length > 0 && <StoppedBatches tasks={stopped} />}
      {partial && (
        <div className="sticky bottom-3 rounded-xl shadow-lg">
          <Notice
            tone="warn"
            title={partial.title}
            actions={<Button onClick={() => setPartial(undefined)}>Dismiss</Button>}
          >
            {partial.exceptions.join("\n")}
          </Notice>
        </div>
      )}
    </Page>
  );
}
