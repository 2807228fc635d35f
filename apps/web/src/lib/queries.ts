import type { Me, Repo, RepoAccess, SavedModel, ServerPolicyReply, SystemInfo } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "./api.ts";

const SYSTEM_POLL_MS = 15_000;

export function useMe(): UseQueryResult<Me> {
  return useQuery({ queryKey: ["me"], queryFn: () => api.me(), refetchOnMount: false });
}

export function useIsAdmin(): boolean {
  return useMe().data?.role === "admin";
}

/** False for a viewer. Without a team, it is whether they are a member of any. */
export function useCanWrite(teamId?: string): boolean {
  const me = useMe().data;
  const role = teamId === undefined ? me?.role : me?.teams.find(({ id }) => id === teamId)?.role;
  return me?.role === "admin" || role === "member";
}

export function useSystem(): UseQueryResult<SystemInfo> {
  return useQuery({ queryKey: ["system"], queryFn: () => api.system(), refetchInterval: SYSTEM_POLL_MS });
}

export function useModels(): UseQueryResult<SavedModel[]> {
  return useQuery({ queryKey: ["models"], queryFn: () => allItems((after) => api.listModels({ after })) });
}

export function useRepos(): UseQueryResult<Repo[]> {
  return useQuery({ queryKey: ["repos"], queryFn: () => allItems((after) => api.listRepos({ after })) });
}

export function useRepo(id: string | undefined): UseQueryResult<Repo> {
  return useQuery({
    queryKey: ["repos", id],
    queryFn: () => api.getRepo(id ?? ""),
    enabled: id !== undefined,
    gcTime: 0,
  });
}

export function usePolicy(): UseQueryResult<ServerPolicyReply> {
  return useQuery({ queryKey: ["policy"], queryFn: () => api.getPolicy() });
}

/** Contacts the remote, so the answer is kept for a while. */
export function useRepoAccess(repoId: string | undefined): UseQueryResult<RepoAccess> {
  return useQuery({
    queryKey: ["access", repoId],
    queryFn: () => api.testRepoAccess(repoId ?? ""),
    enabled: repoId !== undefined,
    staleTime: 60_000,
    refetchOnWindowFocus: false,
  });
}
