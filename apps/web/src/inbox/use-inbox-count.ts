import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { funnel } from "remeda";
import { api } from "../lib/api.ts";

/** A rehearsal's approval, or one that leaves its task running, comes with no message on the socket. */
export const INBOX_POLL_MS = 10_000;
const REFRESH_GAP_MS = 1000;

/** The top bar is on every page, so this also keeps the inbox itself live. */
export function useInboxCount(): number {
  const queryClient = useQueryClient();
  useEffect(() => {
    const refresh = funnel(
      () => {
        // A read in flight may predate the change, and cancelling it could starve the page.
        if (queryClient.isFetching({ queryKey: ["inbox"] })) setTimeout(refresh.call);
        else void queryClient.invalidateQueries({ queryKey: ["inbox"] });
      },
      { minGapMs: REFRESH_GAP_MS, triggerAt: "both" },
    );
    const watching = api.watchTasks({
      onTask: () => refresh.call(),
      onState: (state) => state === "live" && refresh.call(),
    });
    return () => {
      watching.close();
      refresh.cancel();
    };
  }, [queryClient]);
  const { data } = useQuery({
    queryKey: ["inbox", "count"],
    queryFn: () => api.budgets.countInbox(),
    refetchInterval: INBOX_POLL_MS,
  });
  return data?.pending ?? 0;
}
