import type { Actor, Me, Scope } from "@nightjar/protocol";
import type { TeamScope } from "@nightjar/store";
import { ProblemError } from "../problem.ts";

export interface Caller {
  /** A token without the scope `admin` never has that role here. */
  me: Me;
  scopes: Scope[];
  /** Null for a token. */
  sessionId: string | null;
  /** Null for a session and the admin token. */
  tokenId: string | null;
}

export type Right = "read" | "write" | "approve";

const SCOPE_FOR: Record<Right, Scope> = { read: "read", write: "tasks", approve: "approvals" };

export function actorOf({ me }: Caller): Actor {
  return { id: me.id, name: me.name };
}

/** Null for any token. */
export function personInSession({ sessionId, me }: Caller): string | null {
  return sessionId === null ? null : me.id;
}

export function isAdmin({ me }: Caller): boolean {
  return me.role === "admin";
}

export function requireAdmin(caller: Caller, action: string): void {
  if (!isAdmin(caller)) throw new ProblemError(403, `Only an admin may ${action}.`);
}

export function teamsOf(caller: Caller): TeamScope {
  return isAdmin(caller) ? undefined : caller.me.teams.map(({ id }) => id);
}

export function sees(caller: Caller, teamId: string | undefined): teamId is string {
  return teamId !== undefined && (teamsOf(caller)?.includes(teamId) ?? true);
}

/** Without a team, the caller's highest role counts. */
export function requireRight(caller: Caller, right: Right, teamId?: string): void {
  const { me, scopes } = caller;
  if (!scopes.includes(SCOPE_FOR[right]))
    throw new ProblemError(403, `This token lacks the scope "${SCOPE_FOR[right]}".`);
  if (right === "read" || isAdmin(caller)) return;
  const role = teamId === undefined ? me.role : me.teams.find(({ id }) => id === teamId)?.role;
  if (role !== "member")
    throw new ProblemError(403, "A viewer can only look. Ask an admin to make you a member of the team.");
}
