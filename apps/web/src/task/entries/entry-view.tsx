import {
  CircleAlert,
  CloudAlert,
  GitBranch,
  History,
  Settings2,
  ShieldBan,
  TriangleAlert,
} from "lucide-react";
import { memo, type ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { SentFiles } from "../../attachments/sent-files.tsx";
import { modelId, plural, shortCommit } from "../../lib/format.ts";
import { Why } from "../../policy/why.tsx";
import { LineCounts } from "../../text/diff.tsx";
import { Exact } from "../../text/exact.tsx";
import { Folded } from "../../ui/folded.tsx";
import { Ago, Moment } from "../../ui/time.tsx";
import { Approval } from "../approvals/approval.tsx";
import type { Entry, EntryOf } from "../log/entries.ts";
import { GitText } from "../reason-text.tsx";
import { Check } from "./check.tsx";
import { EventNote } from "./event-note.tsx";
import { HookRun } from "./hook-run.tsx";
import { Note } from "./note.tsx";
import { Proving } from "./proving.tsx";
import { Setup } from "./setup.tsx";
import { Step } from "./step.tsx";
import { StepMenu } from "./step-menu.tsx";

const NAMED_HOSTS = 3;
const list = new Intl.ListFormat("en-GB");

function Message({ entry: { by, text, at, seq, attachments } }: { entry: EntryOf<"message"> }): ReactNode {
  return (
    <article
      aria-label={`Message from ${by.name}`}
      className="rounded-xl border border-accent/15 bg-accent-soft py-2.5 pr-2 pl-3.5"
    >
      <div className="flex items-center gap-2 text-muted text-xs">
        <span className="truncate font-medium text-ink">{by.name}</span>
        <span className="flex-1">
          <Ago time={at} />
        </span>
        <StepMenu seq={seq} place="this message" />
      </div>
      <Folded text={text} />
      {attachments && <SentFiles attachments={attachments} />}
    </article>
  );
}

function Refusals({ entry: { refused } }: { entry: EntryOf<"refusals"> }): ReactNode {
  const reasons = [...refused].map(([host, { reason, rule, request }]) => (
    <li key={host}>
      <code className="text-ink">
        <Exact text={host} />
      </code>
      <Why reason={reason} rule={rule} input={request?.path ?? ""} />
    </li>
  ));
  return (
    <Note icon={ShieldBan} tone="warn" more={<ul className="space-y-2 text-xs">{reasons}</ul>}>
      The network policy refused{" "}
      {reasons.length > NAMED_HOSTS ? (
        plural(reasons.length, "host")
      ) : (
        <Exact text={list.format(refused.keys())} />
      )}
    </Note>
  );
}

function ModelFailures({ entry: { count, last } }: { entry: EntryOf<"modelFailures"> }): ReactNode {
  const more = (
    <>
      <p className="whitespace-pre-wrap">{last.message}</p>
      {last.retryAt && (
        <p>
          The next attempt was set for <Moment time={last.retryAt} />.
        </p>
      )}
    </>
  );
  return (
    <Note icon={CloudAlert} tone="warn" more={more}>
      {count === 1 ? "A call" : `${count} calls`} to {modelId(last.model)} failed
      {last.retryAt && ", with a retry to follow"}
    </Note>
  );
}

function PushFailures({ entry: { count, last } }: { entry: EntryOf<"pushFailures"> }): ReactNode {
  const more = (
    <>
      <p>{last.message}</p>
      {last.detail && <GitText text={last.detail} />}
    </>
  );
  return (
    <Note icon={CircleAlert} tone="warn" more={more}>
      The push failed{count > 1 && ` ${count} times`}
    </Note>
  );
}

function Rewind({ entry: { by, place, irreversible } }: { entry: EntryOf<"rewind"> }): ReactNode {
  const more = irreversible.length > 0 && <p>Not taken back: {irreversible.join(" ")}</p>;
  return (
    <Note icon={History} tone="accent" more={more}>
      {by} rewound the task to {place}
    </Note>
  );
}

function Delivery({ entry: { branch, commit, files } }: { entry: EntryOf<"delivery"> }): ReactNode {
  return (
    <article aria-label="Delivery" className="flex gap-2.5 card p-3">
      <GitBranch className="mt-0.5 size-4 shrink-0 text-accent" />
      <div className="wrap-anywhere min-w-0">
        <p className="font-medium">
          Pushed to <code className="text-code">{branch}</code>
        </p>
        <p className="mt-0.5 text-muted text-xs">
          <code>{shortCommit(commit)}</code> · {plural(files.length, "file")} · <LineCounts files={files} />
        </p>
      </div>
    </article>
  );
}

function drawEntry(entry: Entry): ReactNode {
  return <EntryView key={entry.seq} entry={entry} />;
}

function contentOf(entry: Entry): ReactNode {
  switch (entry.kind) {
    case "message":
      return <Message entry={entry} />;
    case "setup":
      return <Setup entry={entry} />;
    case "check":
      return <Check entry={entry} />;
    case "proof":
      return <Proving entry={entry}>{drawEntry}</Proving>;
    case "step":
      return <Step entry={entry} draw={drawEntry} />;
    case "hook":
      return <HookRun hook={entry.hook} />;
    case "approval":
      return <Approval approval={entry.approval} />;
    case "refusals":
      return <Refusals entry={entry} />;
    case "modelFailures":
      return <ModelFailures entry={entry} />;
    case "pushFailures":
      return <PushFailures entry={entry} />;
    case "rewind":
      return <Rewind entry={entry} />;
    case "options":
      return (
        <Note icon={Settings2}>
          {entry.by} changed {list.format(entry.changes)}.
        </Note>
      );
    case "delivery":
      return <Delivery entry={entry} />;
    case "note":
      return <EventNote event={entry.event} />;
  }
}

export const EntryView = memo(function EntryView({ entry }: { entry: Entry }): ReactNode {
  const fallback = (
    <Note icon={TriangleAlert} tone="warn">
      Event {entry.seq} could not be shown. The task's export holds it.
    </Note>
  );
  return (
    <ErrorBoundary fallback={fallback} resetKeys={[entry]}>
      {contentOf(entry)}
    </ErrorBoundary>
  );
});
