import type {
  CreateTokenRequest,
  Invitation,
  InviteRequest,
  JoinRequest,
  LinkPurpose,
  LinkRequest,
  Me,
  NewInvitation,
  NewToken,
  OneTimeLink,
  Page,
  PageQuery,
  Person,
  ResetPasswordRequest,
  Team,
  TeamRequest,
  Token,
  UpdatePersonRequest,
} from "@nightjar/protocol";
import { type CreateOptions, route } from "../http.ts";
import { Group } from "./group.ts";

export class PeopleCalls extends Group {
  listTeams(query?: Partial<PageQuery>): Promise<Page<Team>> {
    return this.http.get("/teams", query);
  }

  createTeam(request: TeamRequest, options?: CreateOptions): Promise<Team> {
    return this.http.create("/teams", request, options);
  }

  renameTeam(id: string, request: TeamRequest): Promise<Team> {
    return this.http.write("PATCH", route`/teams/${id}`, request);
  }

  deleteTeam(id: string): Promise<void> {
    return this.http.delete(route`/teams/${id}`);
  }

  listPeople(query?: Partial<PageQuery>): Promise<Page<Person>> {
    return this.http.get("/people", query);
  }

  updatePerson(id: string, request: UpdatePersonRequest): Promise<Person> {
    return this.http.write("PATCH", route`/people/${id}`, request);
  }

  removePerson(id: string): Promise<void> {
    return this.http.delete(route`/people/${id}`);
  }

  createResetLink(personId: string, options?: CreateOptions): Promise<OneTimeLink> {
    return this.http.create(route`/people/${personId}/reset-link`, undefined, options);
  }

  listInvitations(query?: Partial<PageQuery>): Promise<Page<Invitation>> {
    return this.http.get("/invitations", query);
  }

  invite(request: InviteRequest, options?: CreateOptions): Promise<NewInvitation> {
    return this.http.create("/invitations", request, options);
  }

  revokeInvitation(id: string): Promise<void> {
    return this.http.delete(route`/invitations/${id}`);
  }

  readLink(request: LinkRequest): Promise<LinkPurpose> {
    return this.http.write("POST", "/auth/link", request);
  }

  join(request: JoinRequest): Promise<Me> {
    return this.http.write("POST", "/auth/join", request);
  }

  resetPassword(request: ResetPasswordRequest): Promise<Me> {
    return this.http.write("POST", "/auth/reset-password", request);
  }

  /** Where to send a browser for single sign-on. It comes back to the page at `next`. */
  ssoUrl(next?: string): string {
    return this.http.url("/auth/sso/start", { next });
  }

  listTokens(query?: Partial<PageQuery>): Promise<Page<Token>> {
    return this.http.get("/tokens", query);
  }

  /** Needs a session. */
  createToken(request: CreateTokenRequest, options?: CreateOptions): Promise<NewToken> {
    return this.http.create("/tokens", request, options);
  }

  revokeToken(id: string): Promise<void> {
    return this.http.delete(route`/tokens/${id}`);
  }

  listServiceTokens(query?: Partial<PageQuery>): Promise<Page<Token>> {
    return this.http.get("/service-tokens", query);
  }

  createServiceToken(request: CreateTokenRequest, options?: CreateOptions): Promise<NewToken> {
    return this.http.create("/service-tokens", request, options);
  }

  revokeServiceToken(id: string): Promise<void> {
    return this.http.delete(route`/service-tokens/${id}`);
  }
}
