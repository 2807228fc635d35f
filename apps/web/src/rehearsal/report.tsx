import type { EventData, Task } from "@nightjar/protocol";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { uniqueBy } from "remeda";
import { plural, shortCommit, testsInWords } from "../lib/format.ts";
import { useIsAdmin, useRepo } from "../lib/queries.ts";
import { useAddEntry } from "../policy/add-entry.ts";
import { CheckFailures, passed } from "../task/entries/check.tsx";
import { HiddenFiles } from "../task/hidden-files.tsx";
import { requestedInWords } from "../task/log/entries.ts";
import type { TaskLog } from "../task/log/task-feed.ts";
import { Panel } from "../task/panel.tsx";
import { EditRepo } from "../task/reason.tsx";
import { ReasonText } from "../task/reason-text.tsx";
import { Exact } from "../text/exact.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { Sentences } from "../ui/sentences.tsx";
import { useIsOutdated } from "./queries.ts";
import { RehearseButton } from "./repo-rehearsal.tsx";

type RefusedHost = EventData<"rehearsal.finished">["hosts"][number];
type CheckResult = EventData<"check.finished">;

function HostRow({ host, repoId }: { host: RefusedHost; repoId: string }): ReactNode {
  const allow = useAddEntry("settings.sandbox.network.allowedDomains", repoId);
  const allowed = useRepo(repoId).data?.settings.sandbox?.network?.allowedDomains;
  const isAdmin = useIsAdmin();
  return (
    <li className="flex min-h-12 items-center gap-2 px-3 py-2">
      <code className="verbatim min-w-0 flex-1">
        <Exact text={requestedInWords(host)} />
      </code>
      {host.private && <Badge tone="warn">Private</Badge>}
      {allowed?.includes(host.entry) ? (
        <Badge tone="good">Allowed</Badge>
      ) : (
        isAdmin && (
          <Button
            aria-label={`Allow ${host.entry}`}
            busy={allow.isPending}
            onClick={() => allow.mutate(host.entry)}
          >
            Allow
          </Button>
        )
      )}
    </li>
  );
}

function HostsToApprove({ hosts, repoId }: { hosts: RefusedHost[]; repoId: string }): ReactNode {
  return (
    <Panel title="Hosts to approve">
      <p className="text-muted text-xs">
        The proxy refused these. If an admin allows one, all of this repo's tasks can reach it. Then rehearse
        again, since setup or a check may have done without something.
        {hosts.some((host) => host.private) && " A private one is inside your own network."}
      </p>
      <ul className="divide-y rounded-lg border">
        {hosts.map((host) => (
          <HostRow key={requestedInWords(host)} host={host} repoId={repoId} />
        ))}
      </ul>
    </Panel>
  );
}

function FailingChecks({ checks }: { checks: CheckResult[] }): ReactNode {
  return (
    <Panel title="Checks that already fail">
      <p className="text-muted text-xs">
        These fail before any agent has changed a file. The log has their output.
      </p>
      <ul className="divide-y rounded-lg border">
        {checks.map(({ command, tests, timedOut }) => (
          <li key={command} className="space-y-1 px-3 py-2">
            <code className="verbatim block">
              <Exact text={command} />
            </code>
            <p className="text-muted text-xs">
              {timedOut
                ? "Timed out"
                : tests
                  ? testsInWords(tests)
                  : "Exit code only: it wrote no JUnit report"}
            </p>
            <CheckFailures tests={tests} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Verdict({ task, log, checks }: { task: Task; log: TaskLog; checks: number }): ReactNode {
  const problems = log.report?.problems ?? [];
  const isGreen = task.status === "finished" && problems.length === 0;
  const isOutdated = useIsOutdated({ task, report: log.report ?? undefined });
  const warnings = log.entries.flatMap((entry) =>
    entry.kind === "note" && entry.event.type === "notice" && entry.event.data.level === "warning"
      ? entry.event.data.message
      : [],
  );
  const actions = (
    <>
      {isGreen && !isOutdated && (
        <ButtonLink href={`/new-task?repo=${task.repoId}`} variant="primary" icon={Plus}>
          New task here
        </ButtonLink>
      )}
      <RehearseButton again primary={!isGreen || isOutdated} repoId={task.repoId} />
      <EditRepo repoId={task.repoId} />
    </>
  );
  if (task.status === "cancelled")
    return <Notice tone="neutral" title="The rehearsal was cancelled" actions={actions} />;
  if (task.status === "failed")
    return (
      <Notice tone="bad" title="The rehearsal failed" actions={actions}>
        <ReasonText message={task.reason?.message ?? ""} />
      </Notice>
    );
  if (isOutdated)
    return (
      <Notice tone="neutral" title="The repo's environment has changed since" actions={actions}>
        This rehearsal {isGreen ? "passed" : `found ${plural(problems.length, "problem")}`} with the earlier
        one.
      </Notice>
    );
  if (!isGreen)
    return (
      <Notice
        tone="warn"
        title={`The rehearsal found ${plural(problems.length, "problem")}`}
        actions={actions}
      >
        <Sentences label="Problems" sentences={problems} />
      </Notice>
    );
  return (
    <Notice
      tone={warnings.length > 0 ? "warn" : "good"}
      title={`This repo is ready for tasks${warnings.length > 0 ? `, with ${plural(warnings.length, "warning")}` : ""}`}
      actions={actions}
    >
      {checks > 0 ? `${plural(checks, "check")} passed` : "It has no checks, so none ran"} on{" "}
      {task.baseBranch}
      {task.baseCommit && ` at ${shortCommit(task.baseCommit)}`}.
      {warnings.length > 0 && <Sentences label="Warnings" sentences={warnings} />}
    </Notice>
  );
}

/** Of a rehearsal that has ended. */
export function Report({ task, log }: { task: Task; log: TaskLog }): ReactNode {
  const results = log.entries.flatMap((entry) => (entry.kind === "check" && entry.result) || []);
  // A rehearsal that was taken up again has run some checks twice.
  const checks = uniqueBy(results.toReversed(), ({ command }) => command).reverse();
  const failing = checks.filter((check) => !passed(check));
  const hosts = log.report?.hosts ?? [];
  return (
    <section aria-label="Report" className="space-y-4">
      <Verdict task={task} log={log} checks={checks.length} />
      <div className="card divide-y empty:hidden">
        {hosts.length > 0 && <HostsToApprove hosts={hosts} repoId={task.repoId} />}
        {failing.length > 0 && <FailingChecks checks={failing} />}
        {log.hidden && <HiddenFiles hidden={log.hidden} repoId={task.repoId} />}
      </div>
    </section>
  );
}
