import {
  EXTENSION_LIMITS,
  type HookEffect,
  type HookEntry,
  type HookOutcome,
  type HookPoint,
} from "@nightjar/protocol";

const USUAL_SECONDS = 600;
const QUICK_SECONDS = 30;
const SESSION_END_SECONDS = { usual: 1.5, most: 60 };

/** A repo's hook or an admin's, ready to run. */
export interface Hook extends Omit<HookEntry, "source"> {
  label: string;
  /** Null for an admin's. */
  source: HookEntry["source"] | null;
  /** False for the hooks of a repo that is not trusted, whose `allow` is ignored. */
  mayLoosen: boolean;
  failureBlocks: boolean;
}

export interface HookResult {
  outcome: HookOutcome;
  exitCode?: number;
  output: string;
  effect: HookEffect;
}

function secondsFor({ event, handler }: Hook): { usual: number; most: number } {
  if (event === "SessionEnd") return SESSION_END_SECONDS;
  const isQuick = handler.type === "prompt" || event === "UserPromptSubmit";
  return { usual: isQuick ? QUICK_SECONDS : USUAL_SECONDS, most: EXTENSION_LIMITS.hookSeconds };
}

/** Whole, since `AbortSignal.timeout` throws on a fraction. */
export function timeoutMsOf(hook: Hook): number {
  const { usual, most } = secondsFor(hook);
  return Math.ceil(Math.min(hook.handler.timeout ?? usual, most) * 1000);
}

export function isAfterCall(event: HookPoint): boolean {
  return event === "PostToolUse" || event === "PostToolUseFailure";
}

/** Two with the same identity run once, whichever files hold them. */
export function identityOf({ handler, source, label }: Hook): string {
  return JSON.stringify([handler, source ? (source.pluginRoot ?? "") : { label }]);
}

/**
 * The hooks of one wave run together. Those that are hardest to forge come last, so that they judge a call's input
 * as all the others have left it.
 */
export function inWaves(hooks: Hook[]): Hook[][] {
  const rankOf = ({ source, handler }: Hook): number => (source ? 0 : handler.type === "command" ? 1 : 2);
  const distinct = [...new Map(hooks.map((hook) => [identityOf(hook), hook])).values()];
  return [
    ...Map.groupBy(
      distinct.sort((one, other) => rankOf(one) - rankOf(other)),
      rankOf,
    ).values(),
  ];
}
