import { type Task, waitsForBatch } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { api } from "../lib/api.ts";
import { useCanWrite, usePolicy } from "../lib/queries.ts";
import { showError } from "../ui/show-error.ts";

/** Null when this person cannot open a terminal on the task now. */
export function useTakeOver(task: Task): { isPending: boolean; run(): void } | null {
  const isOffered =
    useCanWrite(task.teamId) && task.kind === "task" && !task.terminal && !waitsForBatch(task);
  const policy = usePolicy();
  const open = useMutation({
    mutationFn: () => api.terminal.openTerminal(task.id),
    onError: showError,
  });
  return isOffered && policy.data?.allowTerminal !== false
    ? { isPending: open.isPending, run: () => open.mutate() }
    : null;
}
