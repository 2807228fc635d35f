import type { HookPoint, NewEvent } from "@nightjar/protocol";
import type { AddOn, HookAnswer, HookOccasion } from "../add-on.ts";
import type { Pause } from "../pause.ts";
import type { AgentLog, Surroundings } from "../surroundings.ts";
import { warnOnce } from "./notices.ts";

const MAX_TIMES_SENT_BACK = 8;

/** The log has grown, or the task has to wait. Either way the next step is derived again. */
export interface Interjection {
  pause: Pause | null;
}

export async function listensTo(addOns: readonly AddOn[], point: HookPoint, log: AgentLog): Promise<boolean> {
  return (await addOns.find(({ hooks }) => hooks)?.hooks?.listensTo(point, log)) ?? false;
}

export async function askHooks(around: Surroundings, occasion: HookOccasion): Promise<HookAnswer | null> {
  const { addOns, log } = around;
  if (!(await listensTo(addOns, occasion.point, log))) return null;
  return (await addOns.find(({ hooks }) => hooks)?.hooks?.run(occasion, around)) ?? null;
}

export function answerEvents(occasion: HookOccasion, answer: HookAnswer): NewEvent[] {
  const { decision, reason, input, stop, text, events = [] } = answer;
  const callId = "call" in occasion ? occasion.call.callId : undefined;
  const all: NewEvent[] = [
    ...events,
    { type: "hooks.answered", data: { point: occasion.point, callId, decision, reason, input, stop } },
  ];
  return text ? [...all, { type: "context.added", data: { kind: "hook", text } }] : all;
}

/** A hook that was cut short has not had its say, so only its run is logged, and the next lease asks again. */
export async function logAnswer(
  { log, signal }: Surroundings,
  { pause, events = [] }: HookAnswer,
  whole: NewEvent[],
): Promise<Interjection> {
  const logged = pause || signal.aborted ? events : whole;
  if (logged.length > 0) await log.append(logged);
  return { pause: pause ?? null };
}

/** Null when no hook matched. */
export async function consult(around: Surroundings, occasion: HookOccasion): Promise<Interjection | null> {
  const answer = await askHooks(around, occasion);
  return answer && logAnswer(around, answer, answerEvents(occasion, answer));
}

/** Tells hooks of a session or a subagent that is starting. */
export async function announceStart(around: Surroundings): Promise<Interjection | null> {
  const { job, hooks } = around.log.state;
  const source = hooks.starting;
  if (!job) return source && consult(around, { point: "SessionStart", source });
  return source === "startup" ? consult(around, { point: "SubagentStart" }) : null;
}

function stopPoint({ state }: AgentLog): "Stop" | "SubagentStop" {
  return state.job ? "SubagentStop" : "Stop";
}

/** Whether the agent has ended by a reply of its own, on which hooks have yet to speak. */
export async function awaitsStopHooks(addOns: readonly AddOn[], log: AgentLog): Promise<boolean> {
  const { conversation, hooks, update } = log.state;
  const point = stopPoint(log);
  const isOwnEnd = conversation.finalReply && hooks.stopped === null && update.summary === null;
  return !!isOwnEnd && !hooks.answers.has(point) && listensTo(addOns, point, log);
}

export async function takeStopStep(around: Surroundings, lastMessage: string): Promise<Pause | null> {
  const { log } = around;
  const { timesSentBack } = log.state.hooks;
  const occasion = { point: stopPoint(log), lastMessage, wasSentBack: timesSentBack > 0 };
  const answer = (await askHooks(around, occasion)) ?? {};
  const { decision, reason, text, stop, events = [] } = answer;
  const objection = decision === "deny" ? `A hook says that you are not done. ${reason ?? ""}`.trim() : null;
  const words = [objection, text].filter(Boolean).join("\n\n");
  const verdict: HookAnswer = { events };
  if (words && stop === undefined) {
    const overruled = `Hooks have sent the agent back ${MAX_TIMES_SENT_BACK} times in a row, so it now stops anyway.`;
    if (timesSentBack < MAX_TIMES_SENT_BACK)
      Object.assign(verdict, { decision: "deny", reason, text: words });
    else verdict.events = [...events, ...warnOnce(log, overruled)];
  }
  return (await logAnswer(around, answer, answerEvents(occasion, verdict))).pause;
}

/** The turn is over, so nothing that hooks say can count. */
export async function announceEnd(around: Surroundings): Promise<void> {
  if (around.log.state.hooks.answers.has("SessionEnd")) return;
  const occasion = { point: "SessionEnd", reason: "other" } as const;
  const answer = await askHooks(around, occasion);
  if (answer) await around.log.append(answerEvents(occasion, { events: answer.events }));
}
