import type { HookEffect } from "@nightjar/protocol";
import { Webhook } from "lucide-react";
import type { ReactNode } from "react";
import { truncate } from "remeda";
import { formatDuration } from "../../lib/format.ts";
import { Exact } from "../../text/exact.tsx";
import { Output } from "../../text/output.tsx";
import type { Tone } from "../../ui/notice.tsx";
import type { HookView } from "../log/entries.ts";
import { Name } from "./add-on-notes.tsx";
import { Note } from "./note.tsx";

const NAME_CHARS = 48;
const FAILURES = { failed: "failed", timedOut: "timed out", interrupted: "was interrupted" } as const;

function effectInWords({ decision, stop, input, output, text }: HookEffect): string {
  if (stop !== undefined) return "stopped the agent";
  if (decision === "deny") return "objected";
  if (decision === "ask") return "asked for an approval";
  if (input !== undefined) return "rewrote the input";
  if (decision === "allow") return "allowed the call";
  if (output !== undefined) return "replaced the result";
  return text ? "added context" : "ran";
}

function endingOf({ running, result, statusMessage }: HookView): { words: string; tone: Tone } {
  if (!result)
    return { words: running ? (statusMessage ?? "is running…") : FAILURES.interrupted, tone: "neutral" };
  const { outcome, effect, durationMs } = result;
  const objects = effect.decision === "deny" || effect.stop !== undefined;
  if (outcome === "ok" || outcome === "blocked")
    return {
      words: `${effectInWords(effect)} · ${formatDuration(durationMs)}`,
      tone: objects ? "warn" : "neutral",
    };
  const blocks = objects ? ", which blocks" : "";
  return { words: `${FAILURES[outcome]}${blocks} · ${formatDuration(durationMs)}`, tone: "warn" };
}

export function HookRun({ hook }: { hook: HookView }): ReactNode {
  const { event, label, file, kind, result } = hook;
  const { words, tone } = endingOf(hook);
  const more = (
    <div className="space-y-1.5">
      <p className="verbatim text-ink">
        <Exact text={label} />
      </p>
      <p className="text-xs">
        {kind === "http" ? "An" : "A"} {kind} hook,{" "}
        {file ? <Exact text={`from ${file}`} /> : "added by an admin"}.
        {result?.exitCode !== undefined && ` Exit code ${result.exitCode}.`}
      </p>
      {result?.output && (
        <div className="rounded-lg border bg-sunken/50 text-ink">
          <Output label="Output of the hook" text={result.output} />
        </div>
      )}
    </div>
  );
  return (
    <Note icon={Webhook} tone={tone} more={more}>
      {event} hook{" "}
      <Name text={truncate(label.replace(/\s+/g, " "), NAME_CHARS, { omission: "…" }).toWellFormed()} />{" "}
      {words}
      {result?.effect.message && <span className="block text-ink">{result.effect.message}</span>}
    </Note>
  );
}
