import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { Id, storableText, Time } from "./primitives.ts";

export const PROVIDERS = ["anthropic", "openai", "openai-compatible"] as const;
export type Provider = (typeof PROVIDERS)[number];

export const ModelName = storableText(200)
  .trim()
  .regex(
    /^(anthropic|openai|openai-compatible)\/\S+$/,
    "must be anthropic/ID, openai/ID or openai-compatible/ID",
  );

/** A saved URL is shown to everyone, so it may have no part that could hold a key. */
export const ModelUrl = storableText(INPUT_LIMITS.urlChars)
  .trim()
  .regex(/^https?:\/\/[^\s/\\][^\s\\]*$/, { error: "must be an http or https URL", abort: true })
  .refine((url) => URL.canParse(url) && !/\p{Cc}/u.test(url), "must be an http or https URL")
  .refine(
    (url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url),
    "must not hold a user name, a password, ? or #: give the key separately",
  );

export const ModelKey = z
  .string()
  .trim()
  .max(INPUT_LIMITS.secretChars)
  .regex(/^[!-~]+$/, "must be one word of printable ASCII");

export const ContextTokens = z.int().min(1024).max(100_000_000);

const price = z.number().min(0).max(100_000);
/** US dollars per million tokens. */
export const Prices = z.strictObject({ input: price, output: price, cacheRead: price, cacheWrite: price });
export type Prices = z.infer<typeof Prices>;

export const UpdateModelRequest = z.strictObject({
  url: ModelUrl.nullable().optional(),
  key: ModelKey.nullable().optional(),
  contextTokens: ContextTokens.nullable().optional(),
  prices: Prices.nullable().optional(),
  isDefault: z.boolean().optional(),
  /** Takes over while a task's own model is down. */
  isFallback: z.boolean().optional(),
});
export type UpdateModelRequest = z.infer<typeof UpdateModelRequest>;

export const CreateModelRequest = UpdateModelRequest.extend({ name: ModelName });
export type CreateModelRequest = z.infer<typeof CreateModelRequest>;

export const SavedModel = z.object({
  id: Id,
  name: z.string(),
  url: z.string().nullable(),
  hasKey: z.boolean(),
  /** The value in force: the saved one, else the model table's, else a cautious default. */
  contextTokens: z.int(),
  prices: Prices.nullable(),
  isDefault: z.boolean(),
  isFallback: z.boolean(),
  /** Set by `NIGHTJAR_MODEL`, which rewrites its URL and key at each start. */
  fromEnvironment: z.boolean(),
  createdAt: Time,
});
export type SavedModel = z.infer<typeof SavedModel>;

/** All that is needed to call a model. It holds the key, so it never leaves the server. */
export interface ModelConnection {
  name: string;
  url: string | null;
  key: string | null;
  contextTokens: number | null;
  prices: Prices | null;
}
