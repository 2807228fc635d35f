import type { Report } from "@nightjar/protocol";
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";

const WHILE_TRYING_MS = 2000;
const REFRESH_MS = 10_000;

export const REPORT_KEY = ["report"];

export type Wanted = { batchId: string } | { teamId: string; night: string | undefined };

export function useReport(wanted: Wanted): UseQueryResult<Report> {
  return useQuery({
    queryKey: [...REPORT_KEY, wanted],
    queryFn: () =>
      "batchId" in wanted
        ? api.reports.getBatchReport(wanted.batchId)
        : api.reports.getNightReport(wanted.teamId, { night: wanted.night }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) =>
      state.data?.merges.some(({ status }) => status === "pending") ? WHILE_TRYING_MS : REFRESH_MS,
  });
}
