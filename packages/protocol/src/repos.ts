import { z } from "zod";
import { Checks, ProofSettings } from "./checks.ts";
import { INPUT_LIMITS } from "./limits.ts";
import { Id, Name, requiredText, storableText, Time } from "./primitives.ts";
import { ImageLogin, RepoEnvironment } from "./repo-environment.ts";
import { RepoSettings, StoredSettings } from "./settings.ts";

export const CredentialWord = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "must be one word of printable ASCII");

export const CredentialRequest = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("token"),
    token: CredentialWord.max(INPUT_LIMITS.secretChars),
    username: CredentialWord.max(INPUT_LIMITS.nameChars).optional(),
  }),
  /** Without a private key, the service makes a pair and returns the public half. */
  z.strictObject({
    type: z.literal("deployKey"),
    privateKey: requiredText(INPUT_LIMITS.secretChars).optional(),
  }),
]);
export type CredentialRequest = z.infer<typeof CredentialRequest>;

/** A credential as it is stored, encrypted. It never leaves the server. */
export const GitCredential = z.discriminatedUnion("type", [
  z.object({ type: z.literal("token"), token: z.string(), username: z.string().optional() }),
  z.object({ type: z.literal("deployKey"), privateKey: z.string(), publicKey: z.string() }),
]);
export type GitCredential = z.infer<typeof GitCredential>;

const TeamRules = z.object({
  /** Whoever asked for a task cannot allow its approvals. */
  needsOtherApprover: z.boolean(),
  /** How many of the repo's tasks may run at once. */
  maxRunning: z.int().min(1).max(1000).nullable(),
});

export const UpdateRepoRequest = z.strictObject({
  url: requiredText(INPUT_LIMITS.urlChars).trim().optional(),
  name: Name.optional(),
  /** A new repo's is by default the first team. A repo that moves takes its tasks along, which must have ended. */
  teamId: Id.optional(),
  setup: storableText(INPUT_LIMITS.commandChars).nullable().optional(),
  checks: Checks.optional(),
  ...ProofSettings.partial().shape,
  ...TeamRules.partial().shape,
  trusted: z.boolean().optional(),
  settings: RepoSettings.optional(),
  credential: CredentialRequest.nullable().optional(),
  ...RepoEnvironment.partial().shape,
  /** For the registry of `image`. */
  imageLogin: ImageLogin.nullable().optional(),
});
export type UpdateRepoRequest = z.infer<typeof UpdateRepoRequest>;

export const CreateRepoRequest = UpdateRepoRequest.extend({
  url: requiredText(INPUT_LIMITS.urlChars).trim(),
});
export type CreateRepoRequest = z.infer<typeof CreateRepoRequest>;

export const Repo = z.object({
  id: Id,
  teamId: Id,
  name: z.string(),
  url: z.string(),
  setup: z.string().nullable(),
  checks: Checks,
  ...ProofSettings.shape,
  ...TeamRules.shape,
  trusted: z.boolean(),
  settings: StoredSettings,
  credential: z.object({ type: z.enum(["token", "deployKey"]), publicKey: z.string().nullable() }).nullable(),
  ...RepoEnvironment.shape,
  /** Changes when a rehearsal would run something else. */
  environmentHash: z.string(),
  imageLogin: z.object({ username: z.string() }).nullable(),
  createdAt: Time,
});
export type Repo = z.infer<typeof Repo>;

/** What came of trying a repo's URL and credential. */
export const RepoAccess = z.discriminatedUnion("ok", [
  z.object({ ok: z.literal(true), defaultBranch: z.string().nullable(), branches: z.array(z.string()) }),
  z.object({ ok: z.literal(false), message: z.string() }),
]);
export type RepoAccess = z.infer<typeof RepoAccess>;
