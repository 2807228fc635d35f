import { hash } from "node:crypto";
import type { EventData, LeftOut, NewEvent, ToolCall, ToolOutcome } from "@nightjar/protocol";
import { clipMiddle } from "../clip.ts";
import type { Pause } from "../pause.ts";
import type { CallResult, CallState } from "../state/conversation.ts";
import { hostKey } from "../state/ledger.ts";
import type { AgentLog, StoredBlob, Surroundings } from "../surroundings.ts";
import type { PreparedCall, Tool, ToolResult } from "../tools/tool.ts";
import { blockedNote, CUT_CALL, HOSTS_NOT_ASKED_FOR, leftOutNote, maskedCall, undoneBy } from "../wording.ts";
import { approvalEvent, hostsRequest, unaskableNotes } from "./approvals.ts";
import { judgeCall } from "./gate.ts";
import { largestTextChars } from "./window.ts";

export function toBlob(bytes: Uint8Array): StoredBlob {
  return { id: hash("sha256", bytes), bytes };
}

function finished(
  { callId, name }: ToolCall,
  result: CallResult & Partial<EventData<"tool.finished">>,
): NewEvent {
  return { type: "tool.finished", data: { callId, name, durationMs: 0, ...result } };
}

async function prepare(
  around: Surroundings,
  call: ToolCall,
): Promise<{ tool: Tool; prepared: PreparedCall } | string> {
  const { log, tools, sandbox, network, policy, signal } = around;
  const { conversation, cwd, knownFiles, frozen } = log.state;
  const step = conversation.lastStep;
  if (step?.stopReason === "outputLimit" && step.blocks.at(-1) === call) return CUT_CALL;
  const offered = tools.filter(({ definition }) =>
    frozen?.tools.some(({ name }) => name === definition.name),
  );
  const tool = offered.find(({ definition }) => definition.name === call.name);
  if (!tool)
    return `There is no tool ${call.name}. The tools are ${offered.map(({ definition }) => definition.name).join(", ")}.`;
  const secret = tool.changesFiles ? log.maskedIn(call.input) : undefined;
  if (secret) return maskedCall(secret);
  const prepared = await tool.prepare(call.input, {
    sandbox,
    egress: network,
    cwd,
    knownFiles,
    variables: around.variables,
    mayRead: (path) => policy.mayRead(path),
    isHostDenied: ({ host, port }) => policy.judgeHost(host, port).decision === "deny",
    timeouts: policy.timeouts,
    mask: (text) => log.mask(text),
    signal,
  });
  return "isError" in prepared ? prepared.text : { tool, prepared };
}

async function runStreaming(
  { log }: Surroundings,
  prepared: PreparedCall,
  state: CallState,
): Promise<ToolResult> {
  using output = log.stream("tool", state.call.callId);
  return await prepared.run({
    onOutput: (text) => output.write(text),
    answers: state.decisions.question?.answers,
  });
}

function outcomeOf(result: ToolResult, { signal, log }: Surroundings): ToolOutcome {
  if (!result.isError) return "ok";
  if (!signal.aborted) return "error";
  return log.state.cancel ? "cancelled" : "interrupted";
}

function textForModel({ models, log }: Surroundings, text: string, remarks: string[]): string {
  const maxChars = models.primary ? largestTextChars(models.primary) : text.length;
  return [clipMiddle(log.mask(text), maxChars, "ask for less at a time"), ...remarks].join("\n\n");
}

function newlyLeftOut({ log }: Surroundings, events: NewEvent[]): LeftOut[] {
  return events
    .flatMap(({ type, data }) => (type === "checkpoint.saved" ? data.leftOut : []))
    .filter(({ path }) => !log.state.knownLeftOut.has(log.mask(path)));
}

async function runCall(
  around: Surroundings,
  tool: Tool,
  prepared: PreparedCall,
  state: CallState,
): Promise<void> {
  const { log, network, policy } = around;
  const { call, decisions } = state;
  const startedAt = performance.now();
  network.takeRefusals();
  network.takeBlocked();
  const ran = await runStreaming(around, prepared, state);
  const durationMs = Math.round(performance.now() - startedAt);
  const ranTo = outcomeOf(ran, around);
  const refused = network.takeRefusals();
  // WebFetch's own error gives the reason, which a program often keeps to itself.
  const blocked = prepared.action.kind === "shell" ? network.takeBlocked() : [];
  const checkpoint = tool.changesFiles ? await around.checkpoint(call.callId) : null;
  const undone = checkpoint?.undone;
  const leftOut = newlyLeftOut(around, checkpoint?.events ?? []);
  const outcome = undone && ranTo === "ok" ? "error" : ranTo;
  const result: ToolResult = undone ? { isError: true, text: ran.text } : ran;
  const couldAsk =
    refused.length > 0 && prepared.action.kind === "shell" && log.state.options.mode !== "dontAsk";

  const note = decisions.tool?.note ?? decisions.question?.note ?? decisions.plan?.note;
  const text = textForModel(around, result.text, [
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
  ]);
  const picture = result.image && { mediaType: result.image.mediaType, blob: toBlob(result.image.bytes) };
  const image = picture && { mediaType: picture.mediaType, blobId: picture.blob.id };
  let { details } = result;
  const asking: NewEvent[] = [];
  if (outcome === "error" && prepared.action.kind === "shell") {
    const neededBy = prepared.action.command;
    const request = await hostsRequest(around, refused, { callId: call.callId, neededBy });
    // The classifier is a step of its own, so that the result is durable before it is called.
    if (request && details?.kind === "shell" && policy.modeInForce(log.state.options.mode) === "auto")
      details = { ...details, wanted: { hosts: request.hosts, neededBy } };
    else if (request) asking.push(approvalEvent(request, log.state));
  }
  const events = [
    finished(call, { outcome, text, image, details, durationMs }),
    ...(checkpoint?.events ?? []),
    ...asking,
  ];
  await log.append(events, [...(checkpoint?.blobs ?? []), ...(picture ? [picture.blob] : [])]);
}

async function record(log: AgentLog, events: NewEvent[]): Promise<null> {
  if (events.length > 0) await log.append(events);
  return null;
}

/** Takes one call as far as it can go: to its result, to the classifier's word, or to an approval. */
export async function takeToolStep(around: Surroundings, state: CallState): Promise<Pause | null> {
  const { log, signal } = around;
  const { call } = state;
  const ready = await prepare(around, call);
  if (typeof ready === "string") return record(log, [finished(call, { outcome: "error", text: ready })]);

  const verdict = await judgeCall(around, ready.prepared, state);
  // Even after an abort, a call to the classifier has to be billed.
  if (verdict.kind === "log") return record(log, verdict.events);
  if (signal.aborted) return null;
  if (verdict.kind === "pause") return verdict.pause;
  if (verdict.kind === "refuse") return record(log, [finished(call, verdict.result)]);

  const { callId, name, input } = call;
  await log.append([{ type: "tool.started", data: { callId, name, input, ...verdict.grounds } }]);
  // The append may have brought in a cancel.
  if (!log.state.cancel) await runCall(around, ready.tool, ready.prepared, state);
  return null;
}
