import { hasEnded, type Task } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { partition } from "remeda";
import { EntryView } from "../task/entries/entry-view.tsx";
import { LiveReply } from "../task/entries/live-reply.tsx";
import type { Entry } from "../task/log/entries.ts";
import type { TaskLog } from "../task/log/task-feed.ts";
import { Network } from "../task/network.tsx";
import { Reason } from "../task/reason.tsx";
import { Notice } from "../ui/notice.tsx";
import { Report } from "./report.tsx";

function isForAgent(entry: Entry): boolean {
  return entry.kind === "note" && entry.event.type === "context.added";
}

/** What needs a person, or else the report, comes before the log. */
export function RehearsalView({ task, log }: { task: Task; log: TaskLog }): ReactNode {
  const [asked, entries] = partition(
    log.entries.filter((entry) => entry.seq !== log.statusSeq && !isForAgent(entry)),
    (entry) => entry.kind === "approval" && entry.approval.outcome === "pending",
  );
  const activity =
    task.status === "queued" ? "Waiting for a worker" : log.isCancelling ? "Stopping" : log.activity;
  return (
    <div className="relative flex-1 overflow-y-auto max-lg:border-t">
      <div className="mx-auto max-w-3xl space-y-6 px-3 py-5 sm:px-6">
        {hasEnded(task.status) ? (
          <Report task={task} log={log} />
        ) : task.reason ? (
          <Reason key={log.statusSeq} task={task} entries={log.entries} />
        ) : (
          <Notice tone="accent" title="Rehearsing">
            Setup, services and checks run as they would for a task, with no model. The report will be here.
          </Notice>
        )}
        {asked.map((entry) => (
          <EntryView key={entry.seq} entry={entry} />
        ))}
        <section aria-label="Log" className="space-y-3">
          {entries.length > 0 && <h2 className="font-semibold text-[0.8125rem]">Log</h2>}
          {entries.map((entry) => (
            <EntryView key={entry.seq} entry={entry} />
          ))}
          <LiveReply activity={activity} />
        </section>
        {log.hosts.length > 0 && (
          <div className="card">
            <Network hosts={log.hosts} />
          </div>
        )}
      </div>
    </div>
  );
}
