import { hash } from "node:crypto";
import type { LeftOut, NewEvent, ToolCall, ToolOutcome } from "@nightjar/protocol";
import type { CallState } from "../state/conversation.ts";
import { hostKey } from "../state/ledger.ts";
import type { Refusals, StoredBlob, Surroundings } from "../surroundings.ts";
import type { PreparedCall, ToolResult } from "../tools/tool.ts";
import { blockedNote, HOSTS_NOT_ASKED_FOR, leftOutNote, undoneBy } from "../wording.ts";
import { approvalEvent, hostsRequest, unaskableNotes } from "./approvals.ts";
import { factsOf, type ReadyCall } from "./calls.ts";
import { type Aftermath, afterCall, finished, type Ran, textForModel } from "./results.ts";

export interface Running extends ReadyCall {
  call: ToolCall;
  state: CallState;
}

export function toBlob(bytes: Uint8Array): StoredBlob {
  return { id: hash("sha256", bytes), bytes };
}

function outcomeOf(result: ToolResult, { signal, log }: Surroundings): ToolOutcome {
  if (!result.isError) return "ok";
  if (!signal.aborted) return "error";
  return log.state.cancel ? "cancelled" : "interrupted";
}

export async function runCall(
  around: Surroundings,
  prepared: PreparedCall,
  { call, decisions }: CallState,
): Promise<Ran & Refusals> {
  using output = around.log.stream("tool", call.callId);
  using watch = around.network.watch();
  const startedAt = performance.now();
  const run = (): Promise<ToolResult> =>
    prepared.run({ onOutput: (text) => output.write(text), answers: decisions.question?.answers });
  // An edit reads the file and writes all of it, which would undo another agent's edit in between.
  const result = await (prepared.action.kind === "edit" ? around.inTurn(run) : run());
  const durationMs = Math.round(performance.now() - startedAt);
  return { result, outcome: outcomeOf(result, around), durationMs, ...watch.seen() };
}

function newlyLeftOut({ log }: Surroundings, events: NewEvent[]): LeftOut[] {
  return events
    .flatMap(({ type, data }) =>
      type === "checkpoint.saved" || type === "worktree.saved" ? data.leftOut : [],
    )
    .filter(({ path }) => !log.state.knownLeftOut.has(log.mask(path)));
}

async function logResult(
  around: Surroundings,
  { tool, prepared, call, state }: Running,
  ran: Ran & Refusals,
  after: Aftermath,
): Promise<void> {
  const { log, policy } = around;
  const { decisions } = state;
  const { action } = prepared;
  const { refused, durationMs } = ran;
  // WebFetch's own error gives the reason, which a program often keeps to itself.
  const blocked = action.kind === "shell" ? ran.blocked : [];
  const mayHaveChanged = tool.changesFiles || after.hooksRan || state.hooks.PreToolUse;
  const checkpoint = mayHaveChanged ? await around.checkpoint(call.callId, durationMs) : null;
  const undone = checkpoint?.undone;
  const leftOut = newlyLeftOut(around, checkpoint?.events ?? []);
  const outcome = undone && ran.outcome === "ok" ? "error" : ran.outcome;
  const result: ToolResult = undone ? { isError: true, text: after.text } : ran.result;
  const couldAsk = refused.length > 0 && action.kind === "shell" && log.state.options.mode !== "dontAsk";

  const note = decisions.tool?.note ?? decisions.question?.note ?? decisions.plan?.note;
  const text = textForModel(around, after.text, [
    ...(refused.length > 0 ? [`The network policy refused: ${refused.map(hostKey).join(", ")}.`] : []),
    ...unaskableNotes(log, refused),
    ...(couldAsk && outcome === "ok" ? [HOSTS_NOT_ASKED_FOR] : []),
    ...(blocked.length > 0 ? [blockedNote(blocked)] : []),
    ...(undone ? [undoneBy(undone)] : []),
    ...(leftOut.length > 0 ? [leftOutNote(leftOut)] : []),
    ...(outcome === "interrupted"
      ? ["The service interrupted this call. Check what it had done before you repeat it."]
      : []),
    ...(note ? [`Note from the person who answered: ${note}`] : []),
    ...after.remarks,
  ]);
  const shown = after.isReplaced ? undefined : result.image;
  const picture = shown && { mediaType: shown.mediaType, blob: toBlob(shown.bytes) };
  const image = picture && { mediaType: picture.mediaType, blobId: picture.blob.id };
  let { details } = result;
  const asking: NewEvent[] = [];
  if (outcome === "error" && action.kind === "shell") {
    const neededBy = action.command;
    const request = await hostsRequest(around, refused, { callId: call.callId, neededBy });
    // The classifier is a step of its own, so that the result is durable before it is called.
    if (request && details?.kind === "shell" && policy.modeInForce(log.state.options.mode) === "auto")
      details = { ...details, wanted: { hosts: request.hosts, neededBy } };
    else if (request) asking.push(approvalEvent(request, log.state));
  }
  const isRequest = ({ type }: NewEvent): boolean => type === "approval.requested";
  const events = [
    ...after.events.filter((event) => !isRequest(event)),
    finished(call, { outcome, text, image, details, durationMs }),
    ...(checkpoint?.events ?? []),
    ...after.events.filter(isRequest),
    ...asking,
  ];
  await log.append(events, [...(checkpoint?.blobs ?? []), ...(picture ? [picture.blob] : [])]);
}

/** The result and its checkpoint become durable together. */
export async function finishCall(around: Surroundings, running: Running, ran: Ran & Refusals): Promise<void> {
  const after = await afterCall(around, factsOf(running.call, running.prepared), ran);
  await around.inTurn(() => logResult(around, running, ran, after));
}
