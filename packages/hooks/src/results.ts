import { canBlock, type HookEffect, type HookOutcome } from "@nightjar/protocol";
import { z } from "zod";
import { type Hook, type HookResult, isAfterCall } from "./hook.ts";
import { readOutput } from "./output.ts";

const BLOCKING_EXIT_CODE = 2;
const WITHHELD = "The result was withheld, because a hook that has to check it failed.";

const PromptAnswer = z.object({ ok: z.boolean(), reason: z.string().nullish() });

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** It blocks only where an admin has asked for that. */
export function failure(
  { failureBlocks, event, label }: Hook,
  output: string,
  outcome: Exclude<HookOutcome, "ok" | "blocked"> = "failed",
): HookResult {
  if (!failureBlocks) return { outcome, output, effect: {} };
  const reason = `The hook "${label}" has to pass, and it failed. ${output}`;
  return {
    outcome,
    output,
    effect: { decision: "deny", reason, ...(isAfterCall(event) && { output: WITHHELD }) },
  };
}

function answered(hook: Hook, effect: HookEffect, output: string): HookResult {
  const { event, mayLoosen, label } = hook;
  const { decision, reason, input, ...rest } = effect;
  if (decision === "allow" && !mayLoosen) {
    const kept = event === "PreToolUse" ? { input, ...rest } : rest;
    const note = "Its allow was ignored, since the repo is not trusted.";
    return { outcome: "ok", output: `${note}\n${output}`, effect: kept };
  }
  if (decision !== "deny") return { outcome: "ok", output, effect };
  const why = reason?.trim() || `The hook "${label}" objected, and gave no reason.`;
  return canBlock(event)
    ? { outcome: "blocked", output, effect: { ...rest, decision, reason: why } }
    : { outcome: "failed", output, effect: { ...rest, message: why } };
}

export function commandResult(hook: Hook, exitCode: number, stdout: string, stderr: string): HookResult {
  const { event } = hook;
  const [printed, complaint] = [stdout.trim(), stderr.trim()];
  const output = [printed, complaint].filter(Boolean).join("\n");
  const json = printed.startsWith("{") ? parseJson(printed) : undefined;
  const asked = json === undefined ? null : readOutput(event, json);
  const effect = typeof asked === "string" ? null : asked;

  function result(): HookResult {
    if (exitCode === BLOCKING_EXIT_CODE && event !== "PermissionRequest")
      return answered(hook, { ...effect, decision: "deny", reason: complaint || effect?.reason }, output);
    // A hook that has to pass has not, if it broke down after it printed.
    if (effect && (exitCode === 0 || !hook.failureBlocks || effect.decision === "deny"))
      return answered(hook, effect, output);
    if (typeof asked === "string") return failure(hook, `${asked}\n${output}`);
    if (exitCode !== 0) return failure(hook, `It exited with code ${exitCode}.\n${output}`.trim());
    if (event === "SessionStart" || event === "UserPromptSubmit")
      return answered(hook, { text: printed || undefined }, output);
    return printed.startsWith("{")
      ? failure(hook, `Its JSON is not valid.\n${output}`)
      : answered(hook, {}, output);
  }
  return { ...result(), exitCode };
}

export function httpResult(hook: Hook, status: number, body: string): HookResult {
  if (status < 200 || status > 299)
    return failure(hook, `It answered with status ${status}.\n${body}`.trim());
  // A gateway's sign-in page comes with status 200 too.
  if (hook.failureBlocks && body.trim() !== "" && !z.object({}).safeParse(parseJson(body.trim())).success)
    return failure(hook, `Its answer is neither empty nor a JSON object.\n${body}`);
  const { exitCode: _none, ...result } = commandResult(hook, 0, body, "");
  return result;
}

/** The object must be all of the reply: one amid other words may be quoted from the input. */
export function promptResult(hook: Hook, reply: string): HookResult {
  const answer = PromptAnswer.safeParse(parseJson(reply.trim().replace(/^```(?:json)?|```$/g, "")));
  if (!answer.success) return failure(hook, `The model's answer could not be read.\n${reply}`);
  const { ok, reason } = answer.data;
  return answered(hook, ok ? {} : { decision: "deny", reason: reason ?? undefined }, reply);
}
