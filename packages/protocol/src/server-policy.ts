import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { ModelName } from "./models.ts";
import { GitObjectId, Id, requiredText } from "./primitives.ts";
import { RepoSettings, RuleSource, StoredSettings } from "./settings.ts";
import { Mode } from "./tasks.ts";

/** What holds for every repo. */
export const ServerPolicy = z.object({
  settings: StoredSettings,
  /** Whether tasks may use `bypassPermissions`. */
  allowBypass: z.boolean(),
  /** Whether people may take a task's sandbox over. */
  allowTerminal: z.boolean(),
  /** Judges in `auto`. Null is the task's own model. */
  classifierModel: z.string().nullable(),
});
export type ServerPolicy = z.infer<typeof ServerPolicy>;

export const ServerPolicyReply = ServerPolicy.extend({
  /** The `settings` that Nightjar comes with. */
  defaults: StoredSettings,
});
export type ServerPolicyReply = z.infer<typeof ServerPolicyReply>;

export const UpdatePolicyRequest = z.strictObject({
  /** Null goes back to the defaults. */
  settings: RepoSettings.nullable().optional(),
  allowBypass: z.boolean().optional(),
  allowTerminal: z.boolean().optional(),
  classifierModel: ModelName.nullable().optional(),
});
export type UpdatePolicyRequest = z.infer<typeof UpdatePolicyRequest>;

export const PolicyTestRequest = z.strictObject({
  kind: z.enum(["command", "read", "edit", "host"]).optional(),
  /** A command, which is the default kind; a path; or a host with an optional port. */
  subject: requiredText(INPUT_LIMITS.messageChars),
  repoId: Id.optional(),
  mode: Mode.optional(),
});
export type PolicyTestRequest = z.infer<typeof PolicyTestRequest>;

export const PolicyTest = z.object({
  decision: z.enum(["allow", "ask", "classify", "deny"]),
  reason: z.string(),
  rule: RuleSource.nullable(),
  /** What "always allow" would save. */
  rules: z.array(z.string()),
  /** The commit at which the repo's latest task read its files. Null when none has, and they were left out. */
  filesCommit: GitObjectId.nullable(),
});
export type PolicyTest = z.infer<typeof PolicyTest>;
