import { z } from "zod";
import { INPUT_LIMITS } from "../limits.ts";
import { Actor, BranchName, GitObjectId, requiredText, Time } from "../primitives.ts";
import { CredentialWord } from "../repos.ts";

export const PLUGINS_PER_REPO = 30;
export const PLUGIN_NAME = /^\w[\w.-]{0,63}$/;
export const PluginName = z.string().regex(PLUGIN_NAME, "is not a plugin's name");

export const PreviewPluginsRequest = z.strictObject({
  /** Of a marketplace or a plugin. Without it, the repo itself is looked through. */
  url: requiredText(INPUT_LIMITS.urlChars).trim().optional(),
  /** A branch, a tag or a whole commit id. Without it, the default branch. */
  ref: BranchName.optional(),
  /** For a private `url`. It is sent to that host alone, and not kept. */
  token: CredentialWord.max(INPUT_LIMITS.secretChars).optional(),
});
export type PreviewPluginsRequest = z.infer<typeof PreviewPluginsRequest>;

export const EnablePluginRequest = PreviewPluginsRequest.extend({ name: PluginName });
export type EnablePluginRequest = z.infer<typeof EnablePluginRequest>;

export const PluginOffer = z.object({
  name: z.string(),
  description: z.string(),
  marketplace: z.string().nullable(),
  /** Both are null for one that lies in the commit that was looked through. */
  url: z.string().nullable(),
  ref: z.string().nullable(),
  path: z.string(),
  /** `enabledPlugins` in that commit's settings names it. */
  isWanted: z.boolean(),
  /** Why it cannot be enabled. */
  problem: z.string().nullable(),
});
export type PluginOffer = z.infer<typeof PluginOffer>;

export const PluginOffers = z.object({
  /** Null for a repo without commits. */
  commit: GitObjectId.nullable(),
  plugins: z.array(PluginOffer),
  /** Those that `extraKnownMarketplaces` names. */
  marketplaces: z.array(z.object({ name: z.string(), url: z.string(), ref: z.string().nullable() })),
  problems: z.array(z.string()),
});
export type PluginOffers = z.infer<typeof PluginOffers>;

export const Plugin = z.object({
  name: z.string(),
  description: z.string(),
  version: z.string().nullable(),
  /** Null for the repo itself. */
  url: z.string().nullable(),
  path: z.string(),
  commit: GitObjectId,
  enabledBy: Actor,
  enabledAt: Time,
});
export type Plugin = z.infer<typeof Plugin>;
