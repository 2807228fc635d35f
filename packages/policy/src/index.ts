export { createPolicy } from "./create-policy.ts";
export { hostEntry } from "./hosts.ts";
export type * from "./policy.ts";
export { type SettingsProblem, settingsProblems } from "./settings.ts";
export { readSettingsFile, type SettingsFile } from "./settings-file.ts";
