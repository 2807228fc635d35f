import type { BestOf } from "@nightjar/protocol";
import type { ConnectionState } from "@nightjar/sdk";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";
import { useLiveTasks } from "../tasks/live-tasks.ts";

/** Only changes of status are announced, so steps and cost are asked for. */
const POLL_MS = 3000;

export function useBestOf(id: string): { query: UseQueryResult<BestOf>; connection: ConnectionState } {
  const connection = useLiveTasks(id);
  const query = useQuery({
    queryKey: ["tasks", "bestOf", id],
    queryFn: () => api.getBestOf(id),
    refetchInterval: ({ state }) =>
      state.data?.attempts.some(({ task }) => task.status === "running") && POLL_MS,
  });
  return { query, connection };
}
