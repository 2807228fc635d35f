import { FileDiff, Scissors } from "lucide-react";
import { type ReactNode, use } from "react";
import {
  formatCost,
  formatCount,
  formatDuration,
  formatMoment,
  modelId,
  plural,
  totalTokens,
} from "../../lib/format.ts";
import { Markdown } from "../../text/markdown.tsx";
import { useFeedPart } from "../feed-context.ts";
import type { EntryOf } from "../log/entries.ts";
import { AgentContext, type DrawEntry } from "./agent-context.ts";
import { Call } from "./call.tsx";
import { Reasoning } from "./live-reply.tsx";
import { Note } from "./note.tsx";
import { Patches } from "./patches.tsx";
import { StepMenu } from "./step-menu.tsx";

type StepEntry = EntryOf<"step">;

function StepHeading({ entry: { number, reply, seq, at, isSummary } }: { entry: StepEntry }): ReactNode {
  const isTasksModel = useFeedPart(({ log }) => log?.progress.model === reply.model);
  const isRoots = use(AgentContext) === undefined;
  const Heading = isRoots ? "h2" : "h3";
  const { usage, durationMs } = reply;
  const facts = [
    formatMoment(at),
    formatDuration(durationMs),
    `${formatCount(totalTokens(usage))} tokens`,
    `Cost: ${formatCost(usage)}`,
  ];
  return (
    <div className="flex items-center gap-2 text-muted text-xs">
      <Heading title={facts.join(" · ")} className="shrink-0 font-medium">
        {isSummary ? "Summary" : `Step ${number}`}
      </Heading>
      {!isTasksModel && <span className="truncate">by {modelId(reply.model)}</span>}
      <span className="min-w-4 flex-1 border-t" />
      {isRoots && <StepMenu seq={seq} place={`step ${number}`} />}
    </div>
  );
}

export function Step({ entry, draw }: { entry: StepEntry; draw: DrawEntry }): ReactNode {
  const { reply, calls, number } = entry;
  const said = (type: "text" | "reasoning"): string =>
    reply.blocks.flatMap((block) => (block.type === type ? block.text : [])).join("\n\n");
  const checkpoints = calls.flatMap(({ checkpoint }) => (checkpoint?.files.length ? checkpoint : []));
  const paths = new Set(checkpoints.flatMap(({ files }) => files.map(({ path }) => path)));
  return (
    <article aria-label={`Step ${number}`} className="space-y-2">
      <StepHeading entry={entry} />
      <Reasoning text={said("reasoning")} />
      {said("text").trim() !== "" && <Markdown text={said("text")} />}
      {reply.stopReason === "outputLimit" && (
        <Note icon={Scissors} tone="warn">
          The reply was cut off at the model's output limit.
        </Note>
      )}
      {reply.stopReason === "refusal" && (
        <Note icon={Scissors} tone="warn">
          The model declined to go on.
        </Note>
      )}
      {calls.map((view) => (
        <Call key={view.call.callId} view={view} draw={draw} />
      ))}
      {paths.size > 0 && (
        <Note icon={FileDiff} more={<Patches checkpoints={checkpoints} />}>
          This step changed {plural(paths.size, "file")}
        </Note>
      )}
    </article>
  );
}
