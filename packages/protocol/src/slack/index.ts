import { z } from "zod";
import { LinkToken } from "../accounts.ts";
import { INPUT_LIMITS } from "../limits.ts";
import { Id, requiredText, Time } from "../primitives.ts";

const TOKEN_CHARS = 500;

/** `socket` is Socket Mode. With `http`, Slack sends signed requests to the public URL. */
export const SlackTransport = z.enum(["socket", "http"]);
export type SlackTransport = z.infer<typeof SlackTransport>;

function pasted(shape: RegExp, fault: string): z.ZodString {
  return z.string().trim().max(TOKEN_CHARS).regex(shape, fault);
}

export const ConnectSlackRequest = z.strictObject({
  transport: SlackTransport,
  /** Slack's Web API. It has no default, so that tokens go only where they were sent. */
  apiUrl: requiredText(INPUT_LIMITS.urlChars).regex(
    /^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/,
    "must be an http or https URL, with no login or query",
  ),
  botToken: pasted(/^xoxb-[\w-]+$/, "must be a bot token, which starts with xoxb-"),
  /** For `socket`. */
  appToken: pasted(/^xapp-[\w-]+$/, "must be an app-level token, which starts with xapp-").optional(),
  /** For `http`. */
  signingSecret: pasted(/^[0-9a-f]{32,}$/, "must be 32 or more hexadecimal digits").optional(),
});
export type ConnectSlackRequest = z.infer<typeof ConnectSlackRequest>;

export const SlackConnection = z.object({
  workspace: z.string(),
  botName: z.string(),
  transport: SlackTransport,
  apiUrl: z.string(),
  /** It is `waiting` while no socket is open, or until the first signed request. */
  state: z.enum(["connected", "waiting", "failing"]),
  trouble: z.string().nullable(),
});
export type SlackConnection = z.infer<typeof SlackConnection>;

export const SlackSettings = z.object({
  connection: SlackConnection.nullable(),
  /** As JSON. There is none for `http` without a public URL. */
  manifests: z.object({ socket: z.string(), http: z.string().nullable() }),
});
export type SlackSettings = z.infer<typeof SlackSettings>;

export const SlackUser = z.object({ id: z.string(), name: z.string(), handle: z.string() });
export type SlackUser = z.infer<typeof SlackUser>;

export const MySlack = z.object({
  app: SlackConnection.pick({ workspace: true, botName: true }).nullable(),
  linkedTo: SlackUser.nullable(),
});
export type MySlack = z.infer<typeof MySlack>;

export const SlackLinkRequest = z.strictObject({ token: LinkToken });
export type SlackLinkRequest = z.infer<typeof SlackLinkRequest>;

export const SlackLink = z.object({
  slackUser: SlackUser,
  person: z.object({ id: Id, name: z.string(), email: z.string() }),
  createdAt: Time,
});
export type SlackLink = z.infer<typeof SlackLink>;

export const SlackChannel = z.object({
  id: z.string(),
  name: z.string(),
  isPrivate: z.boolean(),
  /** For a mention that names no repo. */
  repoId: Id.nullable(),
});
export type SlackChannel = z.infer<typeof SlackChannel>;

export const SlackChannelRequest = z.strictObject({ repoId: Id.nullable() });
export type SlackChannelRequest = z.infer<typeof SlackChannelRequest>;
