export { type Hook, type HookResult, identityOf, inWaves, isAfterCall, timeoutMsOf } from "./hook.ts";
export { Matchers } from "./matcher.ts";
export { mergeEffects } from "./merge.ts";
export { argvFor, headersFor, PROMPT_HOOK_SYSTEM, promptFor } from "./requests.ts";
export { commandResult, failure, httpResult, promptResult } from "./results.ts";
