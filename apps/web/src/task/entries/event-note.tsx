import type { EventData } from "@nightjar/protocol";
import {
  CircleAlert,
  Clock,
  FileDiff,
  Flag,
  FoldVertical,
  GitFork,
  History,
  Info,
  MessageSquareWarning,
  RotateCw,
  TriangleAlert,
} from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { formatCount, plural } from "../../lib/format.ts";
import { Markdown } from "../../text/markdown.tsx";
import type { NoteEvent } from "../log/entries.ts";
import { Note } from "./note.tsx";
import { Patches } from "./patches.tsx";

function verdictInWords({ verdict }: EventData<"turn.finished">): string {
  if (verdict === "noChange") return "Finished with no change to push.";
  if (verdict === "unchecked") return "Finished, unchecked: the summary is the agent's own account.";
  return `Finished, with the verdict ${verdict}.`;
}

export function EventNote({ event: { type, data } }: { event: NoteEvent }): ReactNode {
  switch (type) {
    case "notice":
      return data.level === "warning" ? (
        <Note icon={TriangleAlert} tone="warn">
          {data.message}
        </Note>
      ) : (
        <Note icon={Info}>{data.message}</Note>
      );
    case "status.changed":
      return data.status === "failed" ? (
        <Note icon={CircleAlert} tone="bad">
          {data.reason?.message}
        </Note>
      ) : (
        <Note icon={Clock}>{data.reason?.message}</Note>
      );
    case "task.rewound":
      return (
        <Note icon={History} tone="accent">
          {data.by.name} rewound the task.
          {data.irreversible.length > 0 && ` Not taken back: ${data.irreversible.join(" ")}`}
        </Note>
      );
    case "task.forked":
      return (
        <Note icon={GitFork} tone="accent">
          {data.by.name} forked this from{" "}
          <Link href={`/tasks/${data.taskId}`} prefetch={false} className="link">
            another task
          </Link>
          . What is above happened there.
        </Note>
      );
    case "retry.requested":
      return <Note icon={RotateCw}>{data.by.name} asked for a retry.</Note>;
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
        <Note icon={MessageSquareWarning} more={<p className="whitespace-pre-wrap">{data.text}</p>}>
          {data.kind === "loss" ? "Told the agent what it lost with its sandbox" : "Nudged the agent"}
        </Note>
      );
    case "checkpoint.saved":
      return (
        <Note icon={FileDiff} more={<Patches checkpoints={[data]} />}>
          {plural(data.files.length, "file")} changed outside a tool call
        </Note>
      );
    case "delivery.failed":
      return (
        <Note icon={CircleAlert} tone="warn" more={<p className="whitespace-pre-wrap">{data.message}</p>}>
          The push failed
        </Note>
      );
    case "turn.finished":
      return <Note icon={Flag}>{verdictInWords(data)}</Note>;
  }
}
