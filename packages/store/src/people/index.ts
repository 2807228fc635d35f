import type { Basics } from "../basics.ts";
import { Askers } from "./askers.ts";
import { Identities } from "./identities.ts";
import { Invitations } from "./invitations.ts";
import { PasswordResets } from "./password-resets.ts";
import { People } from "./people.ts";
import { SignInCounts } from "./sign-in-counts.ts";
import { Teams } from "./teams.ts";
import { Tokens } from "./tokens.ts";

export { allowedModel } from "./allowed-model.ts";
export type { Admission } from "./identities.ts";
export type { OpenToken } from "./tokens.ts";

export interface PeopleParts {
  people: People;
  teams: Teams;
  invitations: Invitations;
  passwordResets: PasswordResets;
  identities: Identities;
  tokens: Tokens;
  signInCounts: SignInCounts;
  askers: Askers;
}

export function peopleParts({ db, secrets }: Basics): PeopleParts {
  return {
    people: new People(db),
    teams: new Teams(db),
    invitations: new Invitations(db, secrets),
    passwordResets: new PasswordResets(db, secrets),
    identities: new Identities(db),
    tokens: new Tokens(db),
    signInCounts: new SignInCounts(db),
    askers: new Askers(db),
  };
}
