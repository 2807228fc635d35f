import { NightjarClient } from "@nightjar/sdk";
import { ADMIN, signInAs } from "../harness.ts";
import type { Area } from "./area.ts";

export function tokenOf({ link }: { link: string }): string {
  return link.split("#token=")[1] ?? "";
}

const { password } = ADMIN;

export const people: Area = {
  open: ["readLink", "join", "resetPassword"],

  async samples({ api, task: { teamId } }) {
    const data = { id: crypto.randomUUID(), name: "Sample", email: `${crypto.randomUUID()}@example.test` };
    const { id } = await api.store.db.user.create({ data });
    const teams = [{ teamId, role: "member" }];
    const token = { name: "Nightly", scopes: ["read"], teamIds: [teamId], expiresInDays: 1 };
    return {
      createTeam: ["POST teams", { name: "Sample" }],
      renameTeam: [`PATCH teams/${teamId}`, { name: "Renamed" }],
      updatePerson: [`PATCH people/${id}`, { name: "Member", isAdmin: false, teams }],
      invite: ["POST invitations", { email: "invited@example.test", teams, expiresInDays: 1 }],
      readLink: ["POST auth/link", { token: "token" }],
      join: ["POST auth/join", { token: "token", name: "Member", password }],
      resetPassword: ["POST auth/reset-password", { token: "token", password }],
      createToken: ["POST tokens", token],
      createServiceToken: ["POST service-tokens", token],
    };
  },

  async tour({ api }, { people }) {
    const team = await people.createTeam({ name: "Tour" });
    await people.renameTeam(team.id, { name: "Toured" });
    await people.listTeams();

    const teams = [{ teamId: team.id, role: "member" as const }];
    await people.revokeInvitation((await people.invite({ email: "revoked@example.test", teams })).id);
    const token = tokenOf(await people.invite({ email: "toured@example.test", teams }));
    await people.listInvitations();
    await people.readLink({ token });
    const id = (await people.join({ token, name: "Member", password })).id ?? "";
    await people.resetPassword({ token: tokenOf(await people.createResetLink(id)), password });
    await people.updatePerson(id, { teams: [{ teamId: team.id, role: "viewer" }] });
    await people.listPeople();
    await people.removePerson(id);
    await people.deleteTeam(team.id);

    const service = await people.createServiceToken({ name: "CI", scopes: ["read"] });
    await people.listServiceTokens();
    await people.revokeServiceToken(service.id);
    const own = new NightjarClient({ baseUrl: api.url, headers: await signInAs(api, "member") }).people;
    const personal = await own.createToken({
      name: "Laptop",
      scopes: ["read", "tasks"],
      expiresInDays: null,
    });
    await own.listTokens();
    await own.revokeToken(personal.id);
  },
};
