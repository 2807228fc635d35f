import type { Budget } from "@nightjar/protocol";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";

const POLL_MS = 15_000;

export function useBudgets(): UseQueryResult<Budget[]> {
  return useQuery({
    queryKey: ["budgets"],
    queryFn: async () => (await api.budgets.listBudgets()).items,
    refetchInterval: POLL_MS,
  });
}
