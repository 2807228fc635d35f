import type { Model } from "@nightjar/models";
import type { NewEvent } from "@nightjar/protocol";
import type { Addition } from "../add-on.ts";
import { usableTypes } from "../subagents/start.ts";
import { describeOwnTypes } from "../subagents/types.ts";
import { worktreeNote } from "../subagents/wording.ts";
import type { Surroundings } from "../surroundings.ts";
import { largestTextChars } from "./window.ts";

/** What an agent is told before all else: at its start, and again after each compaction. */
export async function briefingEvents(around: Surroundings, model: Model): Promise<NewEvent[]> {
  const maxChars = largestTextChars(model);
  const { worktreeId } = around.log.state;
  const parts: (Addition | null | undefined)[] = [{ text: await around.briefing() }];
  for (const addOn of around.addOns) parts.push(await addOn.briefing?.(around, maxChars));
  parts.push({ text: describeOwnTypes(await usableTypes(around)) });
  if (worktreeId) parts.push({ text: worktreeNote(worktreeId) });
  const text = parts.flatMap((part) => part?.text || []).join("\n\n");
  return [
    ...parts.flatMap((part) => part?.events ?? []),
    { type: "context.added", data: { kind: "briefing", text } },
  ];
}
