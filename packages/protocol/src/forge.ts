import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { Name, requiredText, Time } from "./primitives.ts";
import { CredentialWord } from "./repos.ts";
import { PullRequest } from "./tasks.ts";

export const FORGE_EVENTS = {
  /** The task's pull request was opened, or has changed. */
  "pullRequest.saved": PullRequest,
} as const;

/** `gitea` covers Forgejo. */
export const ForgeType = z.enum(["github", "gitlab", "gitea"]);
export type ForgeType = z.infer<typeof ForgeType>;

export const FORGE_WORDS: Record<ForgeType, string> = { github: "GitHub", gitlab: "GitLab", gitea: "Gitea" };

/** How the service hears of labels, mentions, reviews and failed CI. */
export const Triggers = z.enum(["webhook", "polling", "off"]);
export type Triggers = z.infer<typeof Triggers>;

export const POLL_SECONDS = 60;

const GitToken = z.strictObject({ type: z.literal("gitToken") });
const GithubApp = z.strictObject({
  type: z.literal("githubApp"),
  appId: CredentialWord.max(INPUT_LIMITS.nameChars),
  /** Without one, the installation that covers the repo is looked up. */
  installationId: z.int().min(1).optional(),
});

export const ForgeAuthRequest = z.discriminatedUnion("type", [
  GitToken,
  z.strictObject({ type: z.literal("token"), token: CredentialWord.max(INPUT_LIMITS.secretChars) }),
  GithubApp.extend({ privateKey: requiredText(INPUT_LIMITS.secretChars) }),
]);
export type ForgeAuthRequest = z.infer<typeof ForgeAuthRequest>;

const ApiUrl = requiredText(INPUT_LIMITS.urlChars)
  .trim()
  .regex(/^https?:\/\/[^\s@?#]+$/, "must be an HTTP or HTTPS URL, without a login, query or fragment");

export const UpdateForgeRequest = z.strictObject({
  /** Null switches pull requests and triggers off. */
  type: ForgeType.nullable().optional(),
  /** Null is the one that the repo's URL implies. */
  apiUrl: ApiUrl.nullable().optional(),
  auth: ForgeAuthRequest.optional(),
  triggers: Triggers.optional(),
  label: Name.optional(),
  mention: z
    .string()
    .trim()
    .regex(/^@?\w([\w.-]{0,60}\w)?$/, "must be a name such as nightjar")
    .optional(),
  maxFollowUps: z.int().min(0).max(INPUT_LIMITS.followUps).optional(),
});
export type UpdateForgeRequest = z.infer<typeof UpdateForgeRequest>;

/** A repo's forge, as an admin sees it. */
export const RepoForge = z.object({
  /** Null when the repo's tasks only push a branch. */
  type: ForgeType.nullable(),
  apiUrl: z.string().nullable(),
  /** The API's URL and the repo's path there, as they are used. */
  location: z.object({ apiUrl: z.string(), repoPath: z.string() }).nullable(),
  auth: z.discriminatedUnion("type", [GitToken, z.object({ type: z.literal("token") }), GithubApp]),
  /** Why these settings cannot be used, as after a change to the repo's URL. */
  problem: z.string().nullable(),
  triggers: Triggers,
  label: z.string(),
  /** Without its `@`. */
  mention: z.string(),
  /** Times that the forge may continue one task. */
  maxFollowUps: z.int(),
  webhook: z.object({ url: z.string(), secret: z.string() }).nullable(),
  /** The last webhook delivery or poll. */
  heardAt: Time.nullable(),
  trouble: z.object({ at: Time, message: z.string() }).nullable(),
  /** What came of the latest labels, mentions, reviews and failed CI, newest first. */
  recent: z.array(z.object({ at: Time, outcome: z.string() })),
});
export type RepoForge = z.infer<typeof RepoForge>;

export const ForgeAccess = z.object({ ok: z.boolean(), message: z.string() });
export type ForgeAccess = z.infer<typeof ForgeAccess>;
