import { z } from "zod";
import { HookPoint } from "../hook-answers.ts";
import { INPUT_LIMITS } from "../limits.ts";
import { Id, Name, requiredText, storableText, Time } from "../primitives.ts";
import { CreateSecretRequest } from "../secrets.ts";
import { EXTENSION_LIMITS } from "./entries.ts";
import { HookKind } from "./hooks.ts";
import { matcherProblem, ruleInMatcher } from "./matchers.ts";

const { header, scheme, value } = CreateSecretRequest.shape;
const ONE_LINE = /^\s*[!-~][ -~]*\s*$/;
const NOT_ONE_LINE = "must be one line of printable ASCII, since it is sent in a header";

/** Null for an address that a worker can call. */
export function webAddressProblem(text: string): string | null {
  const url = URL.parse(text);
  if (!url || !["http:", "https:"].includes(url.protocol)) return "must start with https:// or http://";
  return url.username || url.password ? "must not hold a user name or password" : null;
}

function checked(text: z.ZodString, problemOf: (text: string) => string | null): z.ZodString {
  return text.trim().superRefine((given, context) => {
    const problem = context.issues.length === 0 && problemOf(given);
    if (problem) context.addIssue(problem);
  });
}

const hookFields = {
  name: Name,
  event: HookPoint,
  /** Empty matches all. */
  matcher: checked(
    storableText(EXTENSION_LIMITS.matcherChars),
    (text) => ruleInMatcher(text) ?? matcherProblem(text),
  ),
  kind: HookKind,
  /** The command, the URL or the prompt. */
  target: requiredText(INPUT_LIMITS.commandChars).trim(),
  /** Of an http hook. They replace all that it had, and are never sent back. */
  headers: z
    .record(header.unwrap(), storableText(INPUT_LIMITS.secretChars).regex(ONE_LINE, NOT_ONE_LINE).trim())
    .refine(
      (headers) => Object.keys(headers).length <= EXTENSION_LIMITS.headers,
      `must be at most ${EXTENSION_LIMITS.headers}`,
    ),
  /** Null is the usual time for its kind and event. */
  timeoutSeconds: z.int().min(1).max(EXTENSION_LIMITS.hookSeconds).nullable(),
  /** An error, a timeout or an answer that cannot be read then counts as a block. */
  failureBlocks: z.boolean(),
  enabled: z.boolean(),
  /** Null is every repo. */
  repoId: Id.nullable(),
};

export const UpdateHookRequest = z.strictObject(hookFields).partial();
export type UpdateHookRequest = z.infer<typeof UpdateHookRequest>;

export const CreateHookRequest = UpdateHookRequest.required({
  name: true,
  event: true,
  kind: true,
  target: true,
});
export type CreateHookRequest = z.infer<typeof CreateHookRequest>;

/** A hook that no repo can switch off. */
export const AdminHook = z.object({
  id: Id,
  name: z.string(),
  event: HookPoint,
  matcher: z.string(),
  kind: HookKind,
  target: z.string(),
  headerNames: z.array(z.string()),
  timeoutSeconds: z.int().nullable(),
  failureBlocks: z.boolean(),
  enabled: z.boolean(),
  repoId: Id.nullable(),
  updatedAt: Time,
});
export type AdminHook = z.infer<typeof AdminHook>;

export const SaveMcpCredentialRequest = z.strictObject({
  /** The server's. Only its origin counts. */
  url: checked(requiredText(INPUT_LIMITS.urlChars), webAddressProblem),
  /** The default is Authorization. */
  header,
  /** Comes before the value, with a space. The default is Bearer for Authorization, else none. */
  scheme,
  value: value.regex(ONE_LINE, NOT_ONE_LINE).trim(),
});
export type SaveMcpCredentialRequest = z.infer<typeof SaveMcpCredentialRequest>;

/** A header for the HTTP and SSE servers at one origin. Its value is never sent back. */
export const McpCredential = z.object({
  id: Id,
  origin: z.string(),
  header: z.string(),
  scheme: z.string(),
  updatedAt: Time,
});
export type McpCredential = z.infer<typeof McpCredential>;
