import type { EventData, NewEvent, ToolCall, ToolOutcome } from "@nightjar/protocol";
import type { CallFacts, HookOccasion } from "../add-on.ts";
import { clipMiddle } from "../clip.ts";
import type { CallResult } from "../state/conversation.ts";
import type { Surroundings } from "../surroundings.ts";
import type { ToolResult } from "../tools/tool.ts";
import { factsOf, inWorkspaceTerms, lookUp } from "./calls.ts";
import { answerEvents, askHooks } from "./hooks.ts";
import { largestTextChars } from "./window.ts";

export interface Ran {
  result: ToolResult;
  outcome: ToolOutcome;
  durationMs: number;
}

export interface Aftermath {
  text: string;
  /** By a hook, so that the model may see nothing of the result, its picture included. */
  isReplaced?: boolean;
  remarks: string[];
  /** They go before the result, since a rewind cuts right after it. */
  events: NewEvent[];
  /** Hooks can change files. */
  hooksRan?: boolean;
}

export function finished(
  { callId, name }: ToolCall,
  result: CallResult & Partial<EventData<"tool.finished">>,
): NewEvent {
  return { type: "tool.finished", data: { callId, name, durationMs: 0, ...result } };
}

export function textForModel({ models, log }: Surroundings, text: string, remarks: string[]): string {
  const maxChars = models.primary ? largestTextChars(models.primary) : Number.POSITIVE_INFINITY;
  const clipped = (each: string): string => clipMiddle(log.mask(each), maxChars, "ask for less at a time");
  return [text, ...remarks].map(clipped).join("\n\n");
}

/** What hooks and the repo's configuration add to a call that has run. */
export async function afterCall(around: Surroundings, call: CallFacts, ran: Ran): Promise<Aftermath> {
  const { result, outcome } = ran;
  const after: Aftermath = { text: result.text, remarks: [], events: [...(result.events ?? [])] };
  const occasion: HookOccasion = {
    point: outcome === "ok" ? "PostToolUse" : "PostToolUseFailure",
    call,
    ...ran,
  };
  const answer = await askHooks(around, occasion);
  if (answer) {
    const { decision, reason, text, output, stop, events } = answer;
    after.hooksRan = true;
    after.text = output || result.text;
    after.isReplaced = !!output;
    after.events.push(...answerEvents(occasion, { decision, reason, stop, events }));
    for (const words of [decision === "deny" && reason, text])
      if (words) after.remarks.push(`From a hook: ${words}`);
  }
  // Only hooks hear of a call that ends as the run does, since one of them may have to withhold its result.
  for (const addOn of around.signal.aborted ? [] : around.addOns) {
    const addition = await addOn.afterCall?.(inWorkspaceTerms(call), result, around);
    after.events.push(...(addition?.events ?? []));
    if (addition?.text) after.remarks.push(addition.text);
  }
  return after;
}

/** As `afterCall`, for one that began in an earlier step, or under an earlier lease. */
export async function afterEarlierCall(around: Surroundings, call: ToolCall, ran: Ran): Promise<Aftermath> {
  const ready = await lookUp(around, call);
  if (typeof ready === "string") return { text: ran.result.text, remarks: [], events: [] };
  return afterCall(around, factsOf(call, ready.prepared), ran);
}
