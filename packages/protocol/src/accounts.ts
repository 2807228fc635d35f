import { z } from "zod";
import { Id, Name, storableText } from "./primitives.ts";

export const Role = z.enum(["admin", "member", "viewer"]);
export type Role = z.infer<typeof Role>;

/** What a token may do, within its holder's role. A session has them all. */
export const Scope = z.enum(["read", "tasks", "approvals", "admin"]);
export type Scope = z.infer<typeof Scope>;

export const Me = z.object({
  /** A person's, or a service token's own. Null for the admin token. */
  id: z.string().nullable(),
  name: z.string(),
  /** Null for a service token and the admin token. */
  email: z.string().nullable(),
  /** The highest role in any team. An admin is one in all of them. */
  role: Role,
  teams: z.array(z.object({ id: Id, name: z.string(), role: Role })),
});
export type Me = z.infer<typeof Me>;

/** For someone who is no admin. */
export function highestRole(teams: Me["teams"]): Role {
  return teams.some(({ role }) => role === "member") ? "member" : "viewer";
}

export const Email = z.string().trim().max(254).check(z.email("is not an email address"));
const Password = storableText(128);
export const NewPassword = Password.min(10, "must be at least 10 characters");
export const LinkToken = storableText(200);

export const SignInRequest = z.strictObject({ email: Email, password: Password });
export type SignInRequest = z.infer<typeof SignInRequest>;

export const FirstAdminRequest = z.strictObject({
  /** From the one-time link that the service prints. */
  token: LinkToken,
  name: Name,
  email: Email,
  password: NewPassword,
});
export type FirstAdminRequest = z.infer<typeof FirstAdminRequest>;

export const ChangePasswordRequest = z.strictObject({ currentPassword: Password, newPassword: NewPassword });
export type ChangePasswordRequest = z.infer<typeof ChangePasswordRequest>;

export const SignInState = z.object({
  needsFirstAdmin: z.boolean(),
  /** The identity provider's name, when single sign-on is set up. */
  sso: z.string().optional(),
});
export type SignInState = z.infer<typeof SignInState>;
