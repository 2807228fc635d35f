import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { requiredText, storableText, Time } from "./primitives.ts";

/** Masking anything shorter would garble ordinary output, and give the value away by doing so. */
const MIN_VALUE_CHARS = 8;
/** The sandbox depends on these. */
const RESERVED = /^(PATH|HOME|USER|LOGNAME|SHELL|PWD|ENV|BASH_ENV|IFS|LD_\w+|(HTTPS?|NO|ALL)_PROXY)$/i;
const FRAMING_HEADERS = /^(host|connection|upgrade|te|trailer|expect|content-length|transfer-encoding)$/i;

/** What a sandbox has in the place of a secret that the proxy attaches. */
export const SECRET_PLACEHOLDER = "attached-by-nightjar";

export const SecretName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,99}$/, "must be a variable's name, such as NPM_TOKEN")
  .refine((name) => !RESERVED.test(name), "is a variable that the sandbox sets itself");

/** `setup` and `agent` are variables of setup alone, or of every command. The proxy attaches a `proxy` one. */
export const SecretKind = z.enum(["setup", "agent", "proxy"]);
export type SecretKind = z.infer<typeof SecretKind>;

const proxyFields = {
  /** One host, with its port unless that is 443. */
  host: requiredText(300).trim(),
  /** The default is Authorization. */
  header: z
    .string()
    .regex(/^[\w-]{1,100}$/, "is not the name of a header")
    .refine((name) => !FRAMING_HEADERS.test(name), "is a header that the proxy sets itself"),
  /** Comes before the value, with a space. The default is Bearer for Authorization, else none. */
  scheme: z.string().regex(/^[\w-]{0,100}$/, "must be one word, such as Bearer or Basic"),
  /** Only requests for this path, or one below it, carry the secret. */
  path: requiredText(INPUT_LIMITS.ruleChars).trim(),
  /** Makes the value the password of Basic authentication. */
  username: requiredText(INPUT_LIMITS.nameChars)
    .trim()
    .regex(/^[^:\p{Cc}]*$/u, "must be one line with no colon"),
  /** Reads, git's fetch and LFS downloads carry it unasked, and nothing else ever does. */
  readOnly: z.boolean(),
};
export const PROXY_SECRET_FIELDS = Object.keys(proxyFields) as (keyof typeof proxyFields)[];

export const CreateSecretRequest = z.strictObject({
  name: SecretName,
  value: storableText(INPUT_LIMITS.secretChars).refine(
    (value) => value.trim().length >= MIN_VALUE_CHARS,
    `must be ${MIN_VALUE_CHARS} characters or more, or it could not be masked`,
  ),
  kind: SecretKind.optional(),
  ...z.object(proxyFields).partial().shape,
});
export type CreateSecretRequest = z.infer<typeof CreateSecretRequest>;

export const SecretAttachment = z.object({
  host: z.string(),
  port: z.int(),
  header: z.string(),
  scheme: z.string(),
  /** Starts with a slash, and does not end with one. Left out for the whole host. */
  path: z.string().optional(),
  username: z.string().optional(),
  readOnly: z.boolean().optional(),
});
export type SecretAttachment = z.infer<typeof SecretAttachment>;

/** Its value is never sent back. */
export const Secret = z.object({
  name: z.string(),
  kind: SecretKind,
  attachment: SecretAttachment.nullable(),
  updatedAt: Time,
});
export type Secret = z.infer<typeof Secret>;
