import { z } from "zod";
import { Name, storableText } from "./primitives.ts";

export const Role = z.enum(["admin", "member"]);
export type Role = z.infer<typeof Role>;

export const Me = z.object({
  id: z.string().nullable(),
  name: z.string(),
  email: z.string().nullable(),
  role: Role,
});
export type Me = z.infer<typeof Me>;

const Email = z.string().trim().max(254).check(z.email("is not an email address"));
const Password = storableText(128);
const NewPassword = Password.min(10, "must be at least 10 characters");

export const SignInRequest = z.strictObject({ email: Email, password: Password });
export type SignInRequest = z.infer<typeof SignInRequest>;

export const FirstAdminRequest = z.strictObject({
  /** From the one-time link that the service prints. */
  token: storableText(200),
  name: Name,
  email: Email,
  password: NewPassword,
});
export type FirstAdminRequest = z.infer<typeof FirstAdminRequest>;

export const ChangePasswordRequest = z.strictObject({ currentPassword: Password, newPassword: NewPassword });
export type ChangePasswordRequest = z.infer<typeof ChangePasswordRequest>;

export const SignInState = z.object({ needsFirstAdmin: z.boolean() });
export type SignInState = z.infer<typeof SignInState>;
