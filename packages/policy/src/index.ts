export { createPolicy } from "./create-policy.ts";
export { hostEntry, parseHostPattern } from "./hosts.ts";
export { PLAN_REFUSAL } from "./judgements.ts";
export { layersOf } from "./layers.ts";
export { nearestOf } from "./misspellings.ts";
export type * from "./policy.ts";
export { requestRule } from "./request-pattern.ts";
export { settingsProblems } from "./settings.ts";
export { readSettingsFile, type SettingsFile } from "./settings-file.ts";
