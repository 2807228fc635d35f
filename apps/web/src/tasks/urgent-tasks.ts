import { INPUT_LIMITS, type Task } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";

/** Asked for apart from any list, so that an old task which needs a person is not lost on a later page. */
export function useUrgentTasks(options: { enabled?: boolean; refetchInterval?: number }): Task[] {
  const query = useQuery({
    queryKey: ["tasks", "waiting"],
    queryFn: () => api.listTasks({ waitingFor: "person", limit: INPUT_LIMITS.pageItems }),
    ...options,
  });
  return (query.isEnabled && query.data?.items) || [];
}
