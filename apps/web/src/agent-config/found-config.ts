import type { FoundConfig } from "@nightjar/protocol";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";

/** Contacts the remote, so the answer is kept for a while. */
export function useFoundConfig(repoId: string | undefined): UseQueryResult<FoundConfig> {
  return useQuery({
    queryKey: ["agent-config", repoId],
    queryFn: () => api.agentConfig.getAgentConfig(repoId ?? ""),
    enabled: repoId !== undefined,
    staleTime: 60_000,
    refetchOnWindowFocus: false,
    retry: false,
  });
}
