import { EDITED_CODE, type EventOf } from "@nightjar/protocol";
import { SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { Note } from "../task/entries/note.tsx";
import { useFeed } from "../task/feed-context.ts";
import { Output } from "../text/output.tsx";

type TerminalEvent = EventOf<"terminal.opened" | "terminal.closed">;

const UNPLANNED = ["refused", "lost", "failed"];

/** For the checkpoint at `seq`, which no tool call made. */
export function WhoChanged({ seq }: { seq: number }): ReactNode {
  const before = useFeed().events[seq - 2];
  return before?.type === "terminal.edited"
    ? `by ${before.data.editor.name} in the terminal`
    : "outside a tool call";
}

/** For the request at `seq`. "Prove and deliver" is a retry to the service, but not to whoever pressed it. */
export function WhatWasRetried({ seq }: { seq: number }): ReactNode {
  const before = useFeed().events.slice(0, seq);
  const { reason } = before.findLast((event) => event.type === "status.changed")?.data ?? {};
  return reason?.code === EDITED_CODE ? "asked to prove and deliver the changes." : "asked for a retry.";
}

export function TerminalNote({ event: { type, data } }: { event: TerminalEvent }): ReactNode {
  const { events } = useFeed();
  if (type === "terminal.opened") {
    return (
      <Note icon={SquareTerminal} tone="accent">
        {data.by.name} opened a terminal in the sandbox.
      </Note>
    );
  }
  const transcript = events
    .map((each) =>
      each.type === "terminal.printed" && each.data.terminalId === data.terminalId ? each.data.text : "",
    )
    .join("");
  const more = transcript && (
    <div className="rounded-lg border bg-sunken/50 text-ink">
      <Output label="Transcript of the terminal" text={transcript} />
    </div>
  );
  return (
    <Note icon={SquareTerminal} tone={UNPLANNED.includes(data.cause) ? "warn" : "neutral"} more={more}>
      {data.message}
    </Note>
  );
}
