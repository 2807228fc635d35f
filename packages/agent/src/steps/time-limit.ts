import type { Model } from "@nightjar/models";
import type { AgentLog } from "../surroundings.ts";

const CHECK_EVERY_MS = 250;

/** The same model, but a call ends when the task's minutes run out: a reply that trickles meets no other timer. */
export function withinTimeLimit(model: Model, { state, ledger }: AgentLog): Model {
  return {
    ...model,
    async call(request, options) {
      const outOfTime = new AbortController();
      const startedAt = performance.now();
      const spentMs = ledger.runningMs;
      // The limit is read each time, since a person can change it during the call.
      using _timer = setInterval(() => {
        if (spentMs + performance.now() - startedAt >= state.options.limits.maxMinutes * 60_000)
          outOfTime.abort();
      }, CHECK_EVERY_MS);
      const signal = AbortSignal.any([options.signal, outOfTime.signal]);
      const outcome = await model.call(request, { ...options, signal });
      if (outcome.ok || outcome.kind !== "aborted" || options.signal.aborted) return outcome;
      return { ...outcome, message: "The call was ended at the task's time limit." };
    },
  };
}
