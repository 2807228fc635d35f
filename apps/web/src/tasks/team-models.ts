import type { SavedModel } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";

/** The models that a team may use, with its own default marked. */
export function useTeamModels(teamId: string | undefined): UseQueryResult<SavedModel[]> {
  return useQuery({
    queryKey: ["models", teamId],
    queryFn: () => allItems((after) => api.listModels({ after, teamId })),
  });
}
