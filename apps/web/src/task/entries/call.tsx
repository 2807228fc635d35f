import type { EventData, ResultImage } from "@nightjar/protocol";
import { streamSlot } from "@nightjar/sdk";
import {
  BookOpenText,
  Bot,
  ClipboardList,
  FilePen,
  FilePlus2,
  FileSearch,
  FileText,
  Globe,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  Plug,
  Search,
  ShieldCheck,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import Image from "next/image";
import { memo, type ReactNode, use } from "react";
import { api } from "../../lib/api.ts";
import { formatDuration } from "../../lib/format.ts";
import { Rule, Why } from "../../policy/why.tsx";
import { Diff, LineCounts } from "../../text/diff.tsx";
import { Markdown } from "../../text/markdown.tsx";
import { Output } from "../../text/output.tsx";
import { Badge } from "../../ui/notice.tsx";
import { Approval } from "../approvals/approval.tsx";
import { useFeed } from "../feed-context.ts";
import type { CallView } from "../log/entries.ts";
import { AgentContext, type DrawEntry } from "./agent-context.ts";
import { callSubject, knownInput, mcpName } from "./call-subject.ts";
import { Classified } from "./classified.tsx";
import { HookRun } from "./hook-run.tsx";
import { CommandLine, LiveOutput, RunCard } from "./run-card.tsx";
import { Subagent } from "./subagent.tsx";

type Result = EventData<"tool.finished">;

/** A longer edit stays folded until someone opens it. */
const OPEN_DIFF_CHARS = 2000;
/** A command as short as this fits in its card's heading, even on a phone. */
const SHORT_COMMAND = /^.{0,20}$/;
const ICONS = new Map<string, LucideIcon>([
  ["Agent", Bot],
  ["Skill", BookOpenText],
  ["ToolSearch", Search],
  ["Read", FileText],
  ["Edit", FilePen],
  ["Write", FilePlus2],
  ["Glob", FileSearch],
  ["Grep", Search],
  ["Bash", SquareTerminal],
  ["WebFetch", Globe],
  ["WebSearch", Search],
  ["ExitPlanMode", ClipboardList],
  ["TodoWrite", ListChecks],
  ["AskUserQuestion", MessageCircleQuestion],
]);
const OUTCOMES = { error: "Failed", denied: "Refused", interrupted: "Interrupted", cancelled: "Cancelled" };

function Ending({ view: { result, checkpoint, allowedBy } }: { view: CallView }): ReactNode {
  if (!result) return allowedBy === undefined ? "Not started" : <Badge>Interrupted</Badge>;
  const { outcome, details, durationMs } = result;
  const shell = details?.kind === "shell" ? details : undefined;
  const failure = shell?.timedOut ? "Timed out" : shell?.exitCode ? `Exit ${shell.exitCode}` : OUTCOMES.error;
  return (
    <>
      {checkpoint && checkpoint.files.length > 0 && <LineCounts files={checkpoint.files} />}
      {details?.kind === "background" && details.running && <Badge>In the background</Badge>}
      {outcome === "ok" ? (
        shell && formatDuration(durationMs)
      ) : outcome === "error" ? (
        <Badge tone="bad">{failure}</Badge>
      ) : (
        <Badge>{OUTCOMES[outcome]}</Badge>
      )}
    </>
  );
}

function Picture({ image, path }: { image: ResultImage; path: string }): ReactNode {
  const src = api.blobUrl(useFeed().taskId, image.blobId);
  return (
    <div className="p-3">
      <Image
        src={src}
        alt={`The image ${path}`}
        width={640}
        height={320}
        unoptimized
        className="size-auto max-h-80 max-w-full rounded border"
      />
    </div>
  );
}

function ResultView({
  result: { text, image, details },
  subject,
}: {
  result: Result;
  subject: string;
}): ReactNode {
  if (image) return <Picture image={image} path={subject} />;
  if (details?.kind === "edit" && details.diff !== "") return <Diff bare diff={details.diff} />;
  return <Output label="Output" text={text} tail={details?.kind === "shell"} />;
}

/** Why it ran. A refusal says why in its result, and needs only its rule. The classifier has its own line. */
function Grounds({ view: { call, allowedBy, rule, result, classified } }: { view: CallView }): ReactNode {
  if (result?.rule)
    return (
      <div className="px-3 py-2">
        <Rule rule={result.rule} />
      </div>
    );
  if (!allowedBy || classified?.decision === "allow") return null;
  return (
    <div className="flex gap-1.5 px-3 py-1.5">
      <ShieldCheck role="img" aria-label="Why it ran" className="mt-px size-3.5 shrink-0 text-muted" />
      <Why reason={allowedBy} rule={rule} input={call.input} />
    </div>
  );
}

function startsOpen({ running, result }: CallView, isCommand: boolean): boolean {
  if (!result) return running && isCommand;
  const { outcome, image, details } = result;
  if (details?.kind === "edit") return details.diff.length <= OPEN_DIFF_CHARS;
  return isCommand || image !== undefined || outcome === "error" || outcome === "denied";
}

function CallCard({ view }: { view: CallView }): ReactNode {
  const { call, running, result } = view;
  const agentId = use(AgentContext);
  const { command, plan } = knownInput(call);
  const mcp = mcpName(call);
  const subject = callSubject(call);
  const showsInput = command === undefined && plan === undefined && (result?.outcome !== "ok" || mcp);
  return (
    <RunCard
      icon={mcp ? Plug : (ICONS.get(call.name) ?? Wrench)}
      name={mcp?.server ?? call.name}
      subject={subject}
      running={running}
      ending={<Ending view={view} />}
      open={startsOpen(view, command !== undefined)}
    >
      {command !== undefined && !(SHORT_COMMAND.test(command) && (running || result)) && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <div tabIndex={0} className="max-h-40 overflow-y-auto focus-visible:-outline-offset-2">
          <CommandLine command={command} />
        </div>
      )}
      {plan !== undefined && (
        <div className="px-3 py-2">
          <Markdown text={plan} />
        </div>
      )}
      {showsInput && <Output label="Input" text={call.input} />}
      {running && <LiveOutput slot={streamSlot({ channel: "tool", callId: call.callId, agentId })} />}
      {result && <ResultView result={result} subject={subject} />}
      <Grounds view={view} />
    </RunCard>
  );
}

export const Call = memo(function Call({ view, draw }: { view: CallView; draw: DrawEntry }): ReactNode {
  const { approvals, classified, hooks, subagent } = view;
  const isAsking = approvals.some(({ outcome }) => outcome === "pending");
  const hookRuns = (areAfter: boolean): ReactNode =>
    hooks.map(
      // biome-ignore lint/suspicious/noArrayIndexKey: the list only grows, and one hook can be in it twice
      (hook, index) => hook.event.startsWith("Post") === areAfter && <HookRun key={index} hook={hook} />,
    );
  return (
    <>
      {hookRuns(false)}
      {classified && <Classified ruling={classified} />}
      {approvals.map((approval) => (
        <Approval key={approval.id} approval={approval} />
      ))}
      {subagent ? (
        <Subagent view={view} subagent={subagent} draw={draw} />
      ) : (
        !isAsking && <CallCard view={view} />
      )}
      {hookRuns(true)}
    </>
  );
});
