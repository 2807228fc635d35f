import { type EventData, hasEnded, type Task } from "@nightjar/protocol";
import { type UseMutationResult, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";
import { useIdempotency, useOnward } from "../lib/hooks.ts";
import { useRepo } from "../lib/queries.ts";
import { showError } from "../ui/show-error.ts";

const POLL_MS = 3000;
/** The report is among a rehearsal's last events. */
const LAST_EVENTS = 50;

export interface LatestRehearsal {
  task: Task;
  report?: EventData<"rehearsal.finished">;
}

/** Starts one, and goes to its page. */
export function useRehearse(repoId: string): UseMutationResult<Task, Error, void> {
  const onward = useOnward();
  const once = useIdempotency();
  return useMutation({
    mutationFn: () => api.rehearse(repoId, once({ repoId })),
    onSuccess: ({ id }) => onward.push(`/tasks/${id}`),
    onError: showError,
  });
}

async function readLatest(repoId: string): Promise<LatestRehearsal | null> {
  const [task] = (await api.listTasks({ kind: "rehearsal", repoId, limit: 1 })).items;
  if (task?.status !== "finished") return task ? { task } : null;
  const { items } = await api.listEvents(task.id, { after: Math.max(0, task.lastSeq - LAST_EVENTS) });
  return { task, report: items.findLast((event) => event.type === "rehearsal.finished")?.data };
}

export function useLatestRehearsal(repoId: string): UseQueryResult<LatestRehearsal | null> {
  return useQuery({
    queryKey: ["rehearsal", repoId],
    queryFn: () => readLatest(repoId),
    refetchInterval: ({ state: { data } }) => (data && !hasEnded(data.task.status) ? POLL_MS : false),
    gcTime: 0,
  });
}

export function useIsOutdated({ task, report }: LatestRehearsal): boolean {
  const repo = useRepo(task.repoId).data;
  return Boolean(report && repo && report.environmentHash !== repo.environmentHash);
}

export function useWaitingRehearsals(): Task[] {
  const query = useQuery({
    queryKey: ["rehearsals", "waiting"],
    queryFn: () => api.listTasks({ kind: "rehearsal", status: "waiting" }),
    refetchInterval: 5 * POLL_MS,
    gcTime: 0,
  });
  return query.data?.items ?? [];
}
