import { z } from "zod";
import { HookPoint } from "../hook-answers.ts";
import {
  describeFault,
  EntrySource,
  FilledText,
  ignoredFields,
  isRecord,
  LooseMap,
  LooseTexts,
  type SkippedEntry,
  withoutNullFields,
} from "./entries.ts";
import { matcherProblem } from "./matchers.ts";

export const HookKind = z.enum(["command", "http", "prompt"]);
export type HookKind = z.infer<typeof HookKind>;

const shared = {
  /** In seconds. */
  timeout: z.number().optional(),
  statusMessage: z.string().optional(),
  /** A permission rule that the call must match. */
  if: z.string().optional(),
};

export const HookHandler = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("command"),
    command: z.string(),
    /** When there are any, no shell reads the command. */
    args: z.array(z.string()).optional(),
    async: z.boolean().optional(),
    ...shared,
  }),
  z.object({
    type: z.literal("http"),
    url: z.string(),
    headers: z.record(z.string(), z.string()).optional(),
    allowedEnvVars: z.array(z.string()).optional(),
    ...shared,
  }),
  z.object({ type: z.literal("prompt"), prompt: z.string(), model: z.string().optional(), ...shared }),
]);
export type HookHandler = z.infer<typeof HookHandler>;

/** One hook of a repo or of one of its plugins. An empty matcher matches all. */
export const HookEntry = z.object({
  event: HookPoint,
  matcher: z.string(),
  handler: HookHandler,
  source: EntrySource,
});
export type HookEntry = z.infer<typeof HookEntry>;

/** At the other events, a hook that objects only tells people. */
export function canBlock(event: HookPoint): boolean {
  return event !== "SessionStart" && event !== "SubagentStart" && event !== "SessionEnd";
}

const Flag = z.union([z.boolean(), z.stringbool()], "must be true or false");
const written = {
  timeout: z.coerce.number("must be a number of seconds").positive("must be more than 0").optional(),
  statusMessage: z.string("must be text").optional(),
  if: FilledText.optional(),
};

const WRITTEN_HANDLERS = {
  command: z.object({
    type: z.literal("command"),
    command: FilledText,
    args: LooseTexts.optional(),
    shell: z.enum(["bash", "sh"], "must be bash, since sandboxes run Linux").optional(),
    async: Flag.optional(),
    asyncRewake: Flag.optional(),
    ...written,
  }),
  http: z.object({
    type: z.literal("http"),
    url: z.url({ protocol: /^https?$/, error: "must start with https:// or http://" }),
    headers: LooseMap.optional(),
    allowedEnvVars: LooseTexts.optional(),
    ...written,
  }),
  prompt: z.object({
    type: z.literal("prompt"),
    prompt: FilledText,
    model: FilledText.optional(),
    ...written,
  }),
};

/** Gives the reason when the handler cannot run. */
function readHandler(value: unknown): HookHandler | string {
  const entry = typeof value === "string" ? { command: value } : value;
  if (!isRecord(entry)) return "It is not an object.";
  const kind = HookKind.safeParse(entry.type ?? "command");
  if (!kind.success)
    return `Hooks of type ${JSON.stringify(entry.type)} are not supported: use command, http or prompt.`;
  const parsed = WRITTEN_HANDLERS[kind.data].safeParse({ ...withoutNullFields(entry), type: kind.data });
  if (!parsed.success) return describeFault(parsed.error);
  if (parsed.data.type !== "command") return parsed.data;
  const { shell: _shell, asyncRewake, ...handler } = parsed.data;
  return asyncRewake ? { ...handler, async: true } : handler;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [value];
}

/** A handler that was written without a group around it is a group of its own. */
function readGroup(group: unknown, event: HookPoint, source: EntrySource): (HookEntry | SkippedEntry)[] {
  const skip = (reason: string): SkippedEntry[] => [{ name: event, reason }];
  const { matcher: given, hooks = [group] }: Record<string, unknown> = isRecord(group) ? group : {};
  const parts = LooseTexts.safeParse(given ?? "");
  if (!parts.success) return skip("Its `matcher` must be text.");
  const matcher = parts.data.join("|").trim();
  const problem = matcherProblem(matcher);
  if (problem) return skip(`Its \`matcher\` ${problem}.`);
  const handlers = listOf(hooks);
  const entries = handlers.flatMap((value): (HookEntry | SkippedEntry)[] => {
    const handler = readHandler(value);
    if (typeof handler === "string") return skip(handler);
    const own = Object.keys(WRITTEN_HANDLERS[handler.type].shape);
    const known = value === group ? [...own, "matcher"] : own;
    return [{ event, matcher, handler, source }, ...ignoredFields(event, value, known)];
  });
  return handlers[0] === group ? entries : [...entries, ...ignoredFields(event, group, ["matcher", "hooks"])];
}

function whyNoEvent(name: string): string {
  const meant = HookPoint.options.find((event) => event.toLowerCase() === name.toLowerCase());
  return meant ? `${name} is no event: write ${meant}.` : `Nightjar has no ${name} event.`;
}

/** Reads the value of a `hooks` key. One bad entry never hides another. `skipped` also names ignored fields. */
export function readHooks(
  value: unknown,
  source: EntrySource,
): { hooks: HookEntry[]; skipped: SkippedEntry[] } {
  const hooks: HookEntry[] = [];
  const skipped: SkippedEntry[] = [];
  if (!isRecord(value))
    return { hooks, skipped: [{ name: "hooks", reason: "It must be an object of events." }] };
  for (const [name, groups] of Object.entries(value)) {
    const event = HookPoint.safeParse(name);
    const entries = event.success
      ? listOf(groups ?? []).flatMap((group) => readGroup(group, event.data, source))
      : [{ name, reason: whyNoEvent(name) }];
    for (const entry of entries) {
      if ("reason" in entry) skipped.push(entry);
      else hooks.push(entry);
    }
  }
  return { hooks, skipped };
}

/** What a hook runs, calls or asks. A URL's query and login are left out, since they can be its key. */
export function describeHandler(handler: HookHandler): string {
  if (handler.type === "prompt") return handler.prompt;
  if (handler.type === "command") return [handler.command, ...(handler.args ?? [])].join(" ");
  const url = URL.parse(handler.url);
  return url ? url.origin + url.pathname : handler.url;
}
