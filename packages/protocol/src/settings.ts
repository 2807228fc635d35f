import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { requiredText } from "./primitives.ts";

const DAY_SECONDS = 86_400;
const Seconds = z.number().positive().max(DAY_SECONDS);
const Lock = z.literal("disable");
const RuleList = z.array(requiredText(INPUT_LIMITS.ruleChars)).max(INPUT_LIMITS.rulesPerList);

function settingsWith(list: z.ZodArray<z.ZodString>): z.ZodType<Settings, Settings> {
  const group = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();
  return group({
    permissions: group({
      allow: list,
      ask: list,
      deny: list,
      readExceptions: list,
      allowedTools: list,
      fileAccess: group({ read: list, write: list, deny: list }),
      network: group({ allow: list, deny: list }),
      timeouts: group({ bash: Seconds, mcp: Seconds, fileIo: Seconds }),
      bash: z.array(z.enum(["enabled", "disabled"])).max(1),
      disableBypassPermissionsMode: Lock,
      disableAutoMode: Lock,
    }),
    sandbox: group({
      network: group({ allowedDomains: list, deniedDomains: list, strictAllowlist: z.boolean() }),
      filesystem: group({ denyRead: list, denyWrite: list }),
    }),
  });
}

type Settings = {
  permissions?: {
    allow?: string[];
    ask?: string[];
    deny?: string[];
    /** Paths that Read denies pass over. Only an admin's layers can have them. */
    readExceptions?: string[];
    /** The programs that may run. */
    allowedTools?: string[];
    fileAccess?: { read?: string[]; write?: string[]; deny?: string[] };
    network?: { allow?: string[]; deny?: string[] };
    /** In seconds. */
    timeouts?: { bash?: number; mcp?: number; fileIo?: number };
    bash?: ("enabled" | "disabled")[];
    disableBypassPermissionsMode?: "disable";
    disableAutoMode?: "disable";
  };
  sandbox?: {
    network?: { allowedDomains?: string[]; deniedDomains?: string[]; strictAllowlist?: boolean };
    filesystem?: { denyRead?: string[]; denyWrite?: string[] };
  };
};

/** The part of `.claude/settings.json` that Nightjar enforces. Every layer has this shape. */
export const RepoSettings = settingsWith(RuleList);
export type RepoSettings = Settings;

/** Approvals can grow a list past what one request may send. */
export const StoredSettings = settingsWith(z.array(z.string()));

/** Strongest first. `files` are the repo's own. */
export const LayerName = z.enum(["server", "repo", "task", "files"]);
export type LayerName = z.infer<typeof LayerName>;

/** The rule or entry that decided something, as it was written. */
export const RuleSource = z.object({ text: z.string(), layer: LayerName });
export type RuleSource = z.infer<typeof RuleSource>;
