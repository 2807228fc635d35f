import type { Invitation, Me, Membership, Person, Team } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import { type UseQueryResult, useQuery, useQueryClient } from "@tanstack/react-query";
import { api } from "../lib/api.ts";
import { useMe } from "../lib/queries.ts";

function byName<Named extends { name: string }>(items: Named[]): Named[] {
  return items.toSorted((one, other) => one.name.localeCompare(other.name));
}

export function usePeople(): UseQueryResult<Person[]> {
  return useQuery({
    queryKey: ["people", "everyone"],
    queryFn: () => allItems((after) => api.people.listPeople({ after })).then(byName),
  });
}

export function useTeams(): UseQueryResult<Team[]> {
  return useQuery({
    queryKey: ["people", "teams"],
    queryFn: () => allItems((after) => api.people.listTeams({ after })).then(byName),
  });
}

export function useOwnTeams(): Me["teams"] {
  return byName(useMe().data?.teams ?? []);
}

export function useInvitations(): UseQueryResult<Invitation[]> {
  return useQuery({
    queryKey: ["people", "invitations"],
    queryFn: () => allItems((after) => api.people.listInvitations({ after })),
  });
}

/** A change to people or teams can be the caller's own, and so show anywhere. */
export function useRefresh(): () => Promise<void> {
  const queryClient = useQueryClient();
  return () => queryClient.invalidateQueries();
}

export function useTeamsInWords(): (teamIds: string[] | null) => string {
  const teams = useMe().data?.teams ?? [];
  return (teamIds) => {
    if (teamIds === null) return "All teams";
    const names = teams.filter(({ id }) => teamIds.includes(id)).map(({ name }) => name);
    return names.join(", ") || "No team";
  };
}

export interface Standing {
  isAdmin: boolean;
  teams: Membership[];
}

export function useStandingInWords(): (standing: Standing) => string {
  const known = useMe().data?.teams ?? [];
  return ({ isAdmin, teams }) => {
    if (isAdmin) return "All teams";
    const roles = new Map(teams.map(({ teamId, role }) => [teamId, role]));
    const words = known
      .filter(({ id }) => roles.has(id))
      .map(({ id, name }) => (roles.get(id) === "viewer" ? `${name} (viewer)` : name));
    return words.join(", ") || "No team";
  };
}
