import { setTimeout as sleep } from "node:timers/promises";
import type { Model, ModelRequest } from "@nightjar/models";
import { NO_USAGE } from "@nightjar/protocol";
import { failWith, PARK_AFTER_MS, type Pause, waitFor } from "../pause.ts";
import type { Trouble } from "../state/agent-state.ts";
import type { Surroundings } from "../surroundings.ts";
import { SYSTEM_PROMPT, UNUSABLE_REPLY_NUDGE } from "../wording.ts";
import { briefingEvents } from "./briefing.ts";
import { toolsOf } from "./calls.ts";
import { compactIfNeeded } from "./compaction.ts";
import { prepareMessages } from "./messages.ts";
import { warnIfUnpriced, warnOnce } from "./notices.ts";
import { modeNotes } from "./plan-mode.ts";
import { buildRequest } from "./request.ts";
import { chooseModel, failureEvent } from "./retries.ts";
import { withinTimeLimit } from "./time-limit.ts";

async function startAgent(around: Surroundings, model: Model): Promise<void> {
  const { log, offers } = around;
  const tools = (await toolsOf(around))
    .map(({ definition }) => definition)
    .filter(({ name }) => offers(name));
  // In this order, a rewind that cuts between the two leaves an agent that starts again, not one unbriefed.
  await log.append([
    ...(await briefingEvents(around, model)),
    { type: "agent.started", data: { system: log.state.job?.system ?? SYSTEM_PROMPT, tools } },
  ]);
}

function pauseFor({ kind, message, retryAt }: Trouble): Pause {
  if (retryAt === null) return failWith(kind === "contextOverflow" ? "contextTooSmall" : "model", message);
  return waitFor(kind === "rateLimit" ? "rateLimit" : "modelUnavailable", message, retryAt);
}

async function callModel(
  { log, signal }: Surroundings,
  model: Model,
  request: ModelRequest,
  readSeq: number,
): Promise<void> {
  const startedAt = performance.now();
  const outcome = await (async () => {
    using text = log.stream("text");
    using reasoning = log.stream("reasoning");
    return await model.call(request, {
      signal,
      onDelta: (channel, delta) => ({ text, reasoning })[channel].write(delta),
    });
  })();
  if (!outcome.ok) {
    const events = [failureEvent(model, outcome, log.state)];
    if (outcome.kind === "unusableReply") {
      events.push({ type: "context.added", data: { kind: "nudge", text: UNUSABLE_REPLY_NUDGE } });
    }
    return log.append(events);
  }
  const { blocks, stopReason, usage } = outcome;
  const durationMs = Math.round(performance.now() - startedAt);
  const { model: own } = log.state.options;
  await log.append([
    ...(model.name === own ? [] : warnOnce(log, `${own} is down, so ${model.name} is standing in for it.`)),
    ...warnIfUnpriced(log, model, usage),
    { type: "model.replied", data: { model: model.name, readSeq, blocks, stopReason, usage, durationMs } },
  ]);
}

/** Does one thing towards the model's next reply: the briefing, a wait, a compaction, or the call itself. */
export async function takeModelStep(around: Surroundings): Promise<Pause | null> {
  const { log, models, signal } = around;
  if (!models.primary) {
    return failWith(
      "model",
      `${log.state.options.model} is no longer saved, or this team may no longer use it. Choose another model, and retry.`,
    );
  }
  if (!log.state.frozen) await startAgent(around, models.primary);
  const { unread } = log.state.conversation;
  const interjection = await prepareMessages(around, unread);
  if (interjection) return interjection.pause;
  // No message may reach the model past the hooks.
  if (signal.aborted || log.state.conversation.unread.length > unread.length) return null;
  const notes = modeNotes(log.state);
  if (notes.length > 0) {
    await log.append(notes);
    return null;
  }

  const { model, waitMs, trouble } = chooseModel(models.primary, models.fallback, log.state, Date.now());
  if (trouble && waitMs > PARK_AFTER_MS) return pauseFor(trouble);
  if (waitMs > 0) {
    await sleep(waitMs, undefined, { signal }).catch(() => {});
    return null;
  }

  // Taken together, before any await: a message that arrives later must count as unread.
  const readSeq = log.lastSeq;
  const request = await buildRequest(log, [...log.state.conversation.entries]);
  const timed = withinTimeLimit(model, log);
  const room = await compactIfNeeded(around, timed, request);
  if (room === "fits") await callModel(around, timed, request, readSeq);
  if (typeof room === "string") return null;
  if ("pause" in room) return room.pause;
  if (log.state.conversation.withImages.length > 0) {
    const message = `The attached images do not fit the window of ${model.name}, so it is given only their paths.`;
    const failure = {
      ok: false,
      kind: "imageRejected",
      message,
      usage: NO_USAGE,
      retryAfterMs: null,
    } as const;
    await log.append([failureEvent(model, failure, log.state)]);
    return null;
  }
  if (model === models.primary) return failWith("contextTooSmall", room.message);
  // The fallback is ruled out, and the task waits for its own model.
  await log.append([
    {
      type: "model.failed",
      data: { ...room, model: model.name, kind: "invalidRequest", usage: NO_USAGE, retryAt: null },
    },
  ]);
  return null;
}
