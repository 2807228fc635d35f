import type { EventData } from "@nightjar/protocol";
import { Package } from "lucide-react";
import type { ReactNode } from "react";
import { formatDuration } from "../../lib/format.ts";
import { Output } from "../../text/output.tsx";
import { Badge, type Tone } from "../../ui/notice.tsx";
import { useFeedPart } from "../feed-context.ts";
import type { EntryOf } from "../log/entries.ts";
import { CommandLine, LiveOutput, RunCard } from "./run-card.tsx";

export function Ending({
  result,
  tone = "bad",
}: {
  result?: EventData<"setup.finished">;
  tone?: Tone;
}): ReactNode {
  if (result?.timedOut) return <Badge tone={tone}>Timed out</Badge>;
  if (!result || result.exitCode === null) return <Badge>Stopped</Badge>;
  return result.exitCode === 0 ? (
    formatDuration(result.durationMs)
  ) : (
    <Badge tone={tone}>Exit {result.exitCode}</Badge>
  );
}

export function Setup({ entry: { command, running, result } }: { entry: EntryOf<"setup"> }): ReactNode {
  // A run that only lacked a host is followed by an approval, which says all that its errors do.
  const stoppedTask = useFeedPart(({ log }) => ["setup", "image"].includes(log?.progress.reason?.code ?? ""));
  return (
    <RunCard
      icon={Package}
      name="Setup"
      subject={command}
      running={running}
      ending={<Ending result={result} />}
      open={running || (stoppedTask && result?.exitCode !== 0)}
    >
      <CommandLine command={command} />
      {running && <LiveOutput slot="setup" />}
      {result?.output && <Output tail label="Output" text={result.output} />}
    </RunCard>
  );
}
