import { type EventData, VERDICT_WORDS } from "@nightjar/protocol";
import {
  CircleAlert,
  CirclePause,
  Clock,
  EyeOff,
  FileDiff,
  Flag,
  FoldVertical,
  GitBranch,
  GitCommitHorizontal,
  GitFork,
  GitMerge,
  Info,
  MessageSquareWarning,
  PackageCheck,
  RotateCw,
  Server,
  TriangleAlert,
  Upload,
} from "lucide-react";
import type { ReactNode } from "react";
import { formatCount, formatDuration, plural, shortCommit } from "../../lib/format.ts";
import { PullRequestLink } from "../../proof/whereabouts.tsx";
import { splitGitText } from "../../tasks/reasons.ts";
import { TerminalNote, WhatWasRetried, WhoChanged } from "../../terminal/terminal-note.tsx";
import { Exact } from "../../text/exact.tsx";
import { Markdown } from "../../text/markdown.tsx";
import { Output } from "../../text/output.tsx";
import { Link } from "../../ui/link.tsx";
import { Ago } from "../../ui/time.tsx";
import { type NoteEvent, TOLD } from "../log/entries.ts";
import { GitText } from "../reason-text.tsx";
import { LoadedItems, McpConnected, McpFailed } from "./add-on-notes.tsx";
import { Classified } from "./classified.tsx";
import { Note } from "./note.tsx";
import { Patches } from "./patches.tsx";

const NAMED_FILES = 3;

function verdictInWords({ verdict }: EventData<"turn.finished">): string {
  if (verdict === "noChange") return "Finished with no change to push.";
  if (verdict === "unchecked") return "Finished, unchecked: the summary is the agent's own account.";
  return `Finished, with the verdict “${VERDICT_WORDS[verdict]}”.`;
}

function ServiceNote({ name, ready, output, durationMs }: EventData<"service.started">): ReactNode {
  const more = output && (
    <div className="rounded-lg border bg-sunken/50 text-ink">
      <Output tail label={`Output of ${name}`} text={output} />
    </div>
  );
  return (
    <Note icon={Server} tone={ready ? "good" : "bad"} more={more} open={!ready}>
      The service <code className="text-code text-ink">{name}</code>{" "}
      {ready ? "was ready in" : "failed to start, after"} {formatDuration(durationMs)}
    </Note>
  );
}

function MergeNote({ summary, conflicts }: EventData<"update.merged">): ReactNode {
  if (conflicts.length === 0) return <Note icon={GitMerge}>{summary}</Note>;
  const paths = conflicts.map((path) => (
    <li key={path} className="verbatim">
      <Exact text={path} />
    </li>
  ));
  return (
    <Note icon={GitMerge} tone="warn" more={<ul>{paths}</ul>}>
      {summary} Conflicts go to the agent
    </Note>
  );
}

export function EventNote({ event }: { event: NoteEvent }): ReactNode {
  if (event.type === "terminal.opened" || event.type === "terminal.closed")
    return <TerminalNote event={event} />;
  const { type, data } = event;
  switch (type) {
    case "notice":
      return data.level === "warning" ? (
        <Note icon={TriangleAlert} tone="warn">
          {data.message}
        </Note>
      ) : (
        <Note icon={Info}>{data.message}</Note>
      );
    case "status.changed": {
      const { advice, gitText } = splitGitText(data.reason?.message ?? "");
      const look = data.status === "failed" ? ({ icon: CircleAlert, tone: "bad" } as const) : { icon: Clock };
      return (
        <Note {...look} more={gitText && <GitText text={gitText} />}>
          {advice}
        </Note>
      );
    }
    case "task.forked":
      return (
        <Note icon={GitFork} tone="accent">
          {data.by.name} forked this from{" "}
          <Link href={`/tasks/${data.taskId}`} className="link">
            another task
          </Link>
          . What is above happened there.
        </Note>
      );
    case "retry.requested":
      return (
        <Note icon={RotateCw}>
          {data.by.name} <WhatWasRetried seq={event.seq} />
        </Note>
      );
    case "compaction.requested":
      return (
        <Note icon={FoldVertical}>
          {data.by.name} asked to compact the context before the next model call.
        </Note>
      );
    case "context.compacted":
      return (
        <Note icon={FoldVertical} more={<Markdown text={data.summary} />}>
          Compacted the context from {formatCount(data.tokensBefore)} to {formatCount(data.tokensAfter)}{" "}
          tokens
        </Note>
      );
    case "context.added":
      return (
        <Note
          icon={data.kind === "loss" || data.kind === "mode" ? Info : MessageSquareWarning}
          more={<p className="whitespace-pre-wrap">{data.text}</p>}
        >
          {TOLD[data.kind]}
        </Note>
      );
    case "checkpoint.saved":
      return (
        <Note icon={FileDiff} more={<Patches checkpoints={[data]} />}>
          {data.isPatch ? (
            `Started from uncommitted changes to ${plural(data.files.length, "file")}`
          ) : (
            <>
              {plural(data.files.length, "file")} changed{" "}
              {data.cause === "merge" ? "by a merge" : <WhoChanged seq={event.seq} />}
            </>
          )}
        </Note>
      );
    case "classifier.decided":
      return <Classified ruling={data} />;
    case "files.hidden":
      return (
        <Note icon={EyeOff}>
          Hidden from the agent:{" "}
          {data.count > NAMED_FILES ? (
            plural(data.count, "file")
          ) : (
            <code className="text-code">
              <Exact text={data.files.map(({ path }) => path).join(", ")} />
            </code>
          )}
        </Note>
      );
    case "environment.reused":
      return (
        <Note icon={PackageCheck} tone="good">
          Skipped setup: its result was saved <Ago time={data.builtAt} />
          {data.commit && (
            <>
              , at <code className="text-code">{shortCommit(data.commit)}</code>
            </>
          )}
        </Note>
      );
    case "service.started":
      return <ServiceNote {...data} />;
    case "push.tried": {
      if (data.ok)
        return (
          <Note icon={GitBranch} tone="good" more={<p>{data.message}</p>}>
            The push credential works
          </Note>
        );
      const { advice, gitText } = splitGitText(data.message);
      return (
        <Note icon={GitBranch} tone="bad" more={gitText && <GitText text={gitText} />}>
          A push would fail. {advice}
        </Note>
      );
    }
    case "delivery.held":
      return (
        <Note icon={CirclePause}>
          Held <code className="text-code">{shortCommit(data.commit)}</code>
          {data.hold === "attempt"
            ? ": an attempt is pushed only once it is chosen."
            : ", since its push was not approved."}
        </Note>
      );
    case "attempt.passedOver":
      return (
        <Note icon={Info}>
          {data.by.name} chose another attempt, so this one will not be pushed. To keep its work, fork it.
        </Note>
      );
    case "delivery.requested":
      return (
        <Note icon={Upload} tone="accent">
          {data.by.name} asked for this work to be pushed.
        </Note>
      );
    case "pullRequest.saved":
      return (
        <p className="text-[0.8125rem] leading-5">
          <PullRequestLink pullRequest={data} />
        </p>
      );
    case "branch.moved":
      return (
        <Note icon={GitCommitHorizontal} tone="warn">
          Someone else pushed to the branch, which is now at{" "}
          <code className="text-code">{shortCommit(data.commit)}</code>.
        </Note>
      );
    case "update.requested":
      return (
        <Note icon={GitMerge} tone="accent">
          {data.by.name} asked for an update from the base branch.
        </Note>
      );
    case "update.merged":
      return <MergeNote {...data} />;
    case "base.updated":
      return (
        <Note icon={GitMerge}>
          Someone merged the base into the branch, so the task now stands on{" "}
          <code className="text-code">{shortCommit(data.baseCommit)}</code>.
        </Note>
      );
    case "message.prepared":
      return (
        <Note icon={MessageSquareWarning} tone="warn">
          The agent was not given the message. {data.refused}
        </Note>
      );
    case "config.added":
      return <LoadedItems items={data.items} />;
    case "mcp.connected":
      return <McpConnected {...data} />;
    case "mcp.failed":
      return <McpFailed {...data} />;
    case "turn.finished":
      return <Note icon={Flag}>{verdictInWords(data)}</Note>;
  }
}
