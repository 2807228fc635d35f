import { clipMiddle } from "@nightjar/agent";
import type { HookResult } from "@nightjar/hooks";
import type { HookEffect, NewEvent } from "@nightjar/protocol";
import { HOOKS_DIR, offerFile } from "./files.ts";
import { type HookCall, interruption } from "./handlers.ts";

const MAX_TEXT_CHARS = 10_000;
const MAX_RESULT_CHARS = 50_000;
const MAX_LOGGED_CHARS = 4000;
const MAX_LABEL_CHARS = 300;

/** Longer context goes to a file, which the model is told of. */
async function bounded(
  { effect, output, ...rest }: HookResult,
  { around, key }: HookCall,
): Promise<HookResult> {
  const { log, sandbox } = around;
  const clip = (text: string | undefined, maxChars = MAX_TEXT_CHARS, advice = ""): string | undefined =>
    text && clipMiddle(log.mask(text), maxChars, advice).toWellFormed().replaceAll("\0", "␀");
  const path = `${HOOKS_DIR}/context-${key}.txt`;
  const text = log.mask(effect.text ?? "");
  const isSpilled = text.length > MAX_TEXT_CHARS && (await offerFile(sandbox, path, text));
  return {
    ...rest,
    output: clip(output, MAX_LOGGED_CHARS) ?? "",
    effect: {
      ...effect,
      reason: clip(effect.reason),
      stop: clip(effect.stop),
      message: clip(effect.message),
      output: clip(effect.output, MAX_RESULT_CHARS),
      text: clip(effect.text, MAX_TEXT_CHARS, isSpilled ? `all of it is in ${path}` : ""),
    },
  };
}

/** Logs the intent, does `work`, and logs how it ended. */
export async function runLogged(
  call: HookCall,
  callId: string | undefined,
  work: () => Promise<HookResult>,
): Promise<HookEffect> {
  const { hook, key, around } = call;
  const { log } = around;
  const { event, handler, source } = hook;
  const label = clipMiddle(log.mask(hook.label), MAX_LABEL_CHARS);
  const run = { key, event, kind: handler.type, label, file: source?.file ?? null, callId };
  const statusMessage = handler.statusMessage?.slice(0, MAX_LABEL_CHARS);
  await log.append([{ type: "hook.started", data: { ...run, statusMessage } }]);
  const startedAt = performance.now();
  let result = interruption(hook);
  try {
    result = await bounded(await work(), call);
    return result.effect;
  } finally {
    const durationMs = Math.round(performance.now() - startedAt);
    const { message } = result.effect;
    const notices: NewEvent[] = message
      ? [{ type: "notice", data: { level: "warning", message: `${event} hook: ${message}` } }]
      : [];
    await log.append([{ type: "hook.finished", data: { ...run, ...result, durationMs } }, ...notices]);
  }
}
