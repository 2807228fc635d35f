import { z } from "zod";

export const EXTENSION_LIMITS = {
  hooksPerTask: 200,
  adminHooks: 100,
  hookSeconds: 3600,
  matcherChars: 1000,
  headers: 20,
  mcpServers: 50,
  mcpEntryChars: 32_000,
  mcpCredentials: 50,
} as const;

/** Where an entry comes from. `pluginRoot` is the plugin's folder in the sandbox. */
export const EntrySource = z.object({
  file: z.string(),
  plugin: z.string().optional(),
  pluginRoot: z.string().optional(),
});
export type EntrySource = z.infer<typeof EntrySource>;

export interface SkippedEntry {
  name: string;
  reason: string;
}

/** Files hold numbers and booleans where text is meant, as in `"PORT": 5432`. */
export const LooseText = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
export const LooseTexts = z.preprocess((list) => (Array.isArray(list) ? list : [list]), z.array(LooseText));
export const LooseMap = z.record(z.string(), LooseText, "must be an object of names and texts");
export const FilledText = z.string("is missing, or is not text").regex(/\S/, "is empty");

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function withoutNullFields(entry: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null));
}

/** Names the fields of an entry that nothing reads. */
export function ignoredFields(name: string, entry: unknown, known: string[]): SkippedEntry[] {
  const fields = isRecord(entry) ? Object.keys(withoutNullFields(entry)) : [];
  const ignored = fields.filter((field) => !known.includes(field)).join(", ");
  return ignored ? [{ name: `${name}: ${ignored}`, reason: "Not supported, and ignored." }] : [];
}

export function describeFault({ issues: [issue] }: z.ZodError): string {
  return `Its \`${issue?.path.join(".")}\` ${issue?.message}.`;
}
