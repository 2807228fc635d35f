import { z } from "zod";
import { Scope } from "../accounts.ts";
import { Actor, Id, Name, Time } from "../primitives.ts";
import { TeamIds } from "./people.ts";

export const DEFAULT_TOKEN_DAYS = 90;

export const CreateTokenRequest = z.strictObject({
  name: Name,
  /** `admin` brings the others with it. */
  scopes: z.array(Scope).min(1, "Choose at least one scope").max(Scope.options.length),
  /** Without it the token reaches every team that its holder does, later ones too. */
  teamIds: TeamIds.min(1, "Choose at least one team").nullish(),
  /** Null never expires. */
  expiresInDays: z.int().min(1).max(3650).nullish(),
});
export type CreateTokenRequest = z.infer<typeof CreateTokenRequest>;

export const Token = z.object({
  /** For a service token, also its id as an actor. */
  id: Id,
  name: z.string(),
  /** The secret's last characters, to tell it by. */
  hint: z.string(),
  scopes: z.array(Scope),
  teamIds: z.array(Id).nullable(),
  createdBy: Actor,
  createdAt: Time,
  expiresAt: Time.nullable(),
  /** To the minute. */
  lastUsedAt: Time.nullable(),
});
export type Token = z.infer<typeof Token>;

export const NewToken = Token.extend({ secret: z.string() });
export type NewToken = z.infer<typeof NewToken>;
