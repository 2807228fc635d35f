import { Bot, FileText, GitMerge } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatDuration, modelId, plural } from "../../lib/format.ts";
import { LineCounts } from "../../text/diff.tsx";
import { Exact } from "../../text/exact.tsx";
import { Folded } from "../../ui/folded.tsx";
import { Badge } from "../../ui/notice.tsx";
import type { CallView, Entry, SubagentView } from "../log/entries.ts";
import { AgentContext, type DrawEntry } from "./agent-context.ts";
import { LiveReply } from "./live-reply.tsx";
import { Note } from "./note.tsx";
import { RunCard } from "./run-card.tsx";

/** While it works. Several at once would otherwise push each other off the screen. */
const LATEST_ENTRIES = 2;

function asks(entry: Entry): boolean {
  if (entry.kind === "approval") return entry.approval.outcome === "pending";
  if (entry.kind !== "step") return false;
  return entry.calls.some(
    ({ approvals, subagent }) =>
      approvals.some(({ outcome }) => outcome === "pending") || subagent?.entries.some(asks),
  );
}

function conflictsOf({ result }: CallView): readonly string[] {
  return result?.details?.kind === "subagent" ? result.details.conflicts : [];
}

function Ending({ view, isAsking }: { view: CallView; isAsking: boolean }): ReactNode {
  const { result, checkpoint, subagent } = view;
  if (isAsking) return <Badge tone="warn">Needs approval</Badge>;
  if (!result) return <Badge>{subagent?.isOpen ? "Waiting" : "Stopped"}</Badge>;
  if (result.outcome !== "ok") return <Badge tone="bad">Failed</Badge>;
  if (conflictsOf(view).length > 0)
    return <Badge tone="warn">{plural(conflictsOf(view).length, "conflict")}</Badge>;
  return (
    <>
      {checkpoint && <LineCounts files={checkpoint.files} />}
      {formatDuration(result.durationMs)}
    </>
  );
}

function captionOf({ entries, model, worktree }: SubagentView): string {
  const steps = plural(entries.filter(({ kind }) => kind === "step").length, "step");
  return ["Subagent", steps, model && modelId(model), worktree && "in its own worktree"]
    .filter(Boolean)
    .join(" · ");
}

interface SubagentProps {
  view: CallView;
  subagent: SubagentView;
  draw: DrawEntry;
}

/** A call whose work a subagent did, with that subagent's own timeline inside. */
export function Subagent({ view, subagent, draw }: SubagentProps): ReactNode {
  const { agentId, type, description, prompt, entries, isOpen } = subagent;
  const [showsAll, setShowsAll] = useState(false);
  const isAsking = entries.some(asks);
  const firstShown = Math.min(
    entries.length - LATEST_ENTRIES,
    isAsking ? entries.findIndex(asks) : entries.length,
  );
  const earlier = isOpen && !showsAll ? Math.max(0, firstShown) : 0;
  const conflicts = conflictsOf(view);
  return (
    <article aria-label={`Subagent: ${description}`}>
      <RunCard
        icon={Bot}
        name={type}
        subject={description}
        caption={captionOf(subagent)}
        running={view.running && !isAsking}
        ending={<Ending view={view} isAsking={isAsking} />}
        open={isOpen}
      >
        <div className="space-y-3 p-2 sm:p-3">
          <Note icon={FileText} more={<Folded text={prompt} />}>
            Its job
          </Note>
          {earlier > 0 && (
            <button type="button" className="link py-1 text-xs" onClick={() => setShowsAll(true)}>
              Show {earlier} earlier
            </button>
          )}
          <AgentContext value={agentId}>
            {entries.slice(earlier).map(draw)}
            {view.running && <LiveReply activity={null} />}
          </AgentContext>
          {view.result?.outcome === "error" && (
            <p className="wrap-anywhere text-[0.8125rem]">{view.result.text}</p>
          )}
          {conflicts.length > 0 && (
            <Note icon={GitMerge} tone="warn">
              Its worktree was merged with conflicts in <Exact text={conflicts.join(", ")} />, which go to its
              parent.
            </Note>
          )}
        </div>
      </RunCard>
    </article>
  );
}
