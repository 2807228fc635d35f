import { highestRole, type Me } from "@nightjar/protocol";
import type { OpenToken, Store } from "@nightjar/store";
import { ProblemError } from "../problem.ts";
import { type Caller, isAdmin } from "./caller.ts";

/** The lesser of what the token was given and what its holder has now. */
function narrowed(holder: Me, { scopes, teamIds }: OpenToken): Me {
  if (holder.role === "admin" && scopes.includes("admin")) return holder;
  const teams = holder.teams
    .filter(({ id }) => teamIds?.includes(id) ?? true)
    .map((team) => (team.role === "admin" ? { ...team, role: "member" as const } : team));
  return { ...holder, role: highestRole(teams), teams };
}

/** A personal token acts as its holder. A service token is someone of its own. */
export async function tokenCaller({ accounts }: Store, token: OpenToken | null): Promise<Caller | null> {
  if (!token) return null;
  const { id, name, userId, scopes } = token;
  const holder: Me | null = userId
    ? await accounts.me(userId)
    : { id, name, email: null, role: "admin", teams: await accounts.everyTeam() };
  return holder && { me: narrowed(holder, token), scopes, sessionId: null, tokenId: id };
}

/** A personal token will do, since its holder answers for it. */
export function requirePerson(caller: Caller): void {
  const isServiceToken = caller.tokenId !== null && caller.tokenId === caller.me.id;
  if (isServiceToken && !isAdmin(caller))
    throw new ProblemError(403, 'A service token needs the scope "admin" for this. A member can do it too.');
}

/** What would outlast or outrank a token is not a token's to do. The operator's own admin token may. */
export function requireNoToken({ tokenId }: Caller, action: string): void {
  if (tokenId !== null) throw new ProblemError(403, `A token cannot ${action}. Sign in to do this.`);
}
