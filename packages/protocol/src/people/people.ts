import { z } from "zod";
import { Id, Name, Time } from "../primitives.ts";

export const MAX_TEAMS_NAMED = 200;

export const TeamIds = z.array(Id).max(MAX_TEAMS_NAMED);

export const TeamRole = z.enum(["member", "viewer"]);
export type TeamRole = z.infer<typeof TeamRole>;

export const TeamRequest = z.strictObject({ name: Name });
export type TeamRequest = z.infer<typeof TeamRequest>;

export const Team = z.object({
  id: Id,
  name: z.string(),
  /** Members and viewers. */
  peopleCount: z.int(),
  repoCount: z.int(),
  createdAt: Time,
});
export type Team = z.infer<typeof Team>;

export const Membership = z.object({ teamId: Id, role: TeamRole });
export type Membership = z.infer<typeof Membership>;

export const Memberships = z
  .array(z.strictObject(Membership.shape))
  .max(MAX_TEAMS_NAMED)
  .refine(
    (memberships) => new Set(memberships.map(({ teamId }) => teamId)).size === memberships.length,
    "must name each team once",
  );

export const Person = z.object({
  id: Id,
  name: z.string(),
  email: z.string(),
  isAdmin: z.boolean(),
  /** An admin's have no effect while they are one. */
  teams: z.array(Membership),
  signsInWith: z.array(z.enum(["password", "sso"])),
  createdAt: Time,
});
export type Person = z.infer<typeof Person>;

export const UpdatePersonRequest = z.strictObject({
  name: Name.optional(),
  isAdmin: z.boolean().optional(),
  /** Replaces all of the person's memberships. */
  teams: Memberships.optional(),
});
export type UpdatePersonRequest = z.infer<typeof UpdatePersonRequest>;
