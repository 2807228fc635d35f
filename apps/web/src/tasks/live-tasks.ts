import type { ConnectionState } from "@nightjar/sdk";
import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api } from "../lib/api.ts";

/** A busy service changes many tasks at once. They are read again together. */
const REFRESH_DELAY_MS = 250;

/** Reads the queries under `tasks` again when any task changes its status, or one attempt of a set does. */
export function useLiveTasks(bestOfId?: string): ConnectionState {
  const queryClient = useQueryClient();
  const [state, setState] = useState<ConnectionState>("connecting");
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    function refreshSoon(): void {
      timer ??= setTimeout(() => {
        timer = undefined;
        // A read in flight may predate the change, and cancelling it could starve the list.
        if (queryClient.isFetching({ queryKey: ["tasks"] })) refreshSoon();
        else void queryClient.invalidateQueries({ queryKey: ["tasks"] });
      }, REFRESH_DELAY_MS);
    }
    const watching = api.watchTasks({
      onTask(task) {
        if (bestOfId === undefined || task.bestOfId === bestOfId) refreshSoon();
      },
      onState(next) {
        setState(next);
        if (next === "live") refreshSoon();
      },
    });
    return () => {
      watching.close();
      clearTimeout(timer);
    };
  }, [queryClient, bestOfId]);
  return state;
}
