import { z } from "zod";
import { Email } from "../accounts.ts";
import { Id, Name, requiredText, storableText, Time } from "../primitives.ts";
import { ZoneName } from "./zone.ts";

export const MAX_BROWSERS = 10;

export const NotificationKind = z.enum(["approval", "ending", "report", "budget", "rehearsal"]);
export type NotificationKind = z.infer<typeof NotificationKind>;

const Kinds = z.array(NotificationKind).max(NotificationKind.options.length);
const ClockTime = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, "must be a time of day, such as 22:00");
const WebUrl = requiredText(2000)
  .trim()
  .refine((text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ""), "must be an http or https URL")
  .refine(
    (text) => !URL.parse(text)?.username && !URL.parse(text)?.password,
    "must not hold a user name or a password",
  );

const choiceFields = {
  email: Kinds,
  browser: Kinds,
  /** Whose tasks a person hears of. Those that are nobody's in the team count as everyone's own. */
  tasks: z.enum(["mine", "all"]),
  mutedTeams: z.array(Id).max(1000),
};
const quietFields = { from: ClockTime, until: ClockTime, timeZone: ZoneName };

export const NotificationChoices = z.object({
  ...choiceFields,
  quietHours: z.object(quietFields).nullable(),
});
export type NotificationChoices = z.infer<typeof NotificationChoices>;
export type QuietHours = NonNullable<NotificationChoices["quietHours"]>;

export const DEFAULT_CHOICES: NotificationChoices = {
  email: NotificationKind.options,
  browser: NotificationKind.options,
  tasks: "mine",
  mutedTeams: [],
  quietHours: null,
};

export const NotificationChoicesRequest = z.strictObject({
  ...choiceFields,
  quietHours: z
    .strictObject(quietFields)
    .refine(({ from, until }) => from !== until, { path: ["until"], error: "must differ from the start" })
    .nullable()
    .default(null),
});
export type NotificationChoicesRequest = z.infer<typeof NotificationChoicesRequest>;

/** From the browser's PushSubscription: its endpoint, and its keys `p256dh` and `auth`. */
export const AddBrowserRequest = z.strictObject({
  name: Name,
  endpoint: WebUrl,
  p256dh: z.string().regex(/^B[\w-]{86}=?$/, "must be a P-256 public key in base64url"),
  authSecret: z.string().regex(/^[\w-]{22}(==)?$/, "must be 16 bytes in base64url"),
});
export type AddBrowserRequest = z.infer<typeof AddBrowserRequest>;
export type PushTarget = Omit<AddBrowserRequest, "name">;

export const PushBrowser = z.object({
  id: Id,
  name: z.string(),
  /** The SHA-256 of its endpoint, by which a browser finds itself in the list. */
  endpointHash: z.string(),
  createdAt: Time,
});
export type PushBrowser = z.infer<typeof PushBrowser>;

export const MyNotifications = z.object({
  choices: NotificationChoices,
  hasMailServer: z.boolean(),
  /** The `applicationServerKey` to subscribe with. */
  pushKey: z.string(),
  browsers: z.array(PushBrowser),
});
export type MyNotifications = z.infer<typeof MyNotifications>;

export const MailSecurity = z.enum(["starttls", "tls", "none"]);
export type MailSecurity = z.infer<typeof MailSecurity>;

export const MailServerRequest = z.strictObject({
  host: z
    .string()
    .trim()
    .pipe(z.union([z.hostname(), z.ipv6()], "must be a host's name or address, without a scheme or port")),
  port: z.int().min(1).max(65_535),
  security: MailSecurity,
  username: requiredText(254).optional(),
  /** Left out, the saved one stays, as long as the host, port, security and user name do. */
  password: storableText(1000).min(1).optional(),
  from: Email,
});
export type MailServerRequest = z.infer<typeof MailServerRequest>;

export const SentNotification = z.object({
  id: Id,
  kind: z.string(),
  title: z.string(),
  status: z.enum(["pending", "sent", "failed", "dropped"]),
  attempts: z.int(),
  outcome: z.string().nullable(),
  createdAt: Time,
});
export type SentNotification = z.infer<typeof SentNotification>;

export const MailSettings = z.object({
  server: z
    .object({
      host: z.string(),
      port: z.int(),
      security: MailSecurity,
      username: z.string().nullable(),
      from: z.string(),
    })
    .nullable(),
  /** Why the latest email that was tried did not go out. */
  trouble: z.string().nullable(),
  /** Without NIGHTJAR_PUBLIC_URL, links lead to the listening address. */
  hasPublicUrl: z.boolean(),
});
export type MailSettings = z.infer<typeof MailSettings>;

export const TestMailRequest = z.strictObject({ to: Email });
export type TestMailRequest = z.infer<typeof TestMailRequest>;

export const SendOutcome = z.object({ ok: z.boolean(), message: z.string() });
export type SendOutcome = z.infer<typeof SendOutcome>;

export const TeamWebhookRequest = z.strictObject({
  url: WebUrl,
  kinds: Kinds.optional(),
  newSecret: z.boolean().optional(),
});
export type TeamWebhookRequest = z.infer<typeof TeamWebhookRequest>;

export const TeamWebhook = z.object({
  /** Null when the team has none. */
  url: z.string().nullable(),
  kinds: Kinds,
  /** Only in the reply that made it. */
  secret: z.string().optional(),
  /** The latest, newest first. */
  deliveries: z.array(SentNotification),
});
export type TeamWebhook = z.infer<typeof TeamWebhook>;
