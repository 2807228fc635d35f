import { z } from "zod";
import { Email, LinkToken, NewPassword } from "../accounts.ts";
import { Actor, Id, Name, Time } from "../primitives.ts";
import { Membership, Memberships } from "./people.ts";

export const DEFAULT_INVITATION_DAYS = 7;

export const InviteRequest = z.strictObject({
  email: Email,
  isAdmin: z.boolean().optional(),
  teams: Memberships.optional(),
  expiresInDays: z.int().min(1).max(30).optional(),
});
export type InviteRequest = z.infer<typeof InviteRequest>;

export const Invitation = z.object({
  id: Id,
  email: z.string(),
  isAdmin: z.boolean(),
  teams: z.array(Membership),
  invitedBy: Actor,
  createdAt: Time,
  expiresAt: Time,
});
export type Invitation = z.infer<typeof Invitation>;

/** It works once, and is never shown again. */
export const OneTimeLink = z.object({
  link: z.string(),
  /** Whether a mail server is set, and so the link is on its way. */
  emailed: z.boolean(),
  expiresAt: Time,
});
export type OneTimeLink = z.infer<typeof OneTimeLink>;

export const NewInvitation = Invitation.extend(OneTimeLink.shape);
export type NewInvitation = z.infer<typeof NewInvitation>;

export const LinkRequest = z.strictObject({ token: LinkToken });
export type LinkRequest = z.infer<typeof LinkRequest>;

/** What the holder of a one-time link is told before they use it. */
export const LinkPurpose = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("invitation"),
    email: z.string(),
    invitedBy: z.string(),
    /** Such as "a member of Shop". */
    standing: z.string(),
  }),
  z.object({ kind: z.literal("reset"), email: z.string() }),
]);
export type LinkPurpose = z.infer<typeof LinkPurpose>;

export const JoinRequest = z.strictObject({ token: LinkToken, name: Name, password: NewPassword });
export type JoinRequest = z.infer<typeof JoinRequest>;

export const ResetPasswordRequest = z.strictObject({ token: LinkToken, password: NewPassword });
export type ResetPasswordRequest = z.infer<typeof ResetPasswordRequest>;

/** Why single sign-on did not let someone in: the `sso` parameter of the sign-in page. */
export const SSO_REFUSALS = {
  uninvited: "Nobody with your email has an account or an open invitation here. Ask an admin to invite you.",
  unverified: "Your identity provider gave no verified email for you. Verify it there, and try again.",
  otherIdentity:
    "The account with your email belongs to another identity at the provider. Ask an admin to remove it and invite you again.",
  declined: "Your identity provider did not sign you in.",
  stale: "That sign-in took too long, or began in another browser. Try again.",
  tooMany: "There have been too many attempts from your address. Try again in a few minutes.",
  failed: "Single sign-on did not work. Try again, or ask an admin to look at the service's log.",
} as const;
export type SsoRefusal = keyof typeof SSO_REFUSALS;
