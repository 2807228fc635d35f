export { type Change, readChange } from "./change.ts";
export { conduct, type Runner, type Session } from "./conduct.ts";
export { flagsOn } from "./flags.ts";
export type { Mix } from "./mixes.ts";
export type { RunRecord } from "./outcome.ts";
export { AGENT_CONFIG, CHECK_CONFIG, type Matcher, matcherOf, TESTS } from "./paths.ts";
export { repairNote } from "./repair.ts";
export { conclude } from "./verdict.ts";
