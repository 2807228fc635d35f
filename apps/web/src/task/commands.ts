import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { api } from "../lib/api.ts";
import { showError } from "../ui/show-error.ts";
import { useFeed } from "./feed-context.ts";

/** What comes of a command shows through the log. Only a refusal needs saying. */
export function useCommand(
  command: "cancelTask" | "compactTask" | "deliverTask" | "retryTask",
): UseMutationResult<unknown, Error, void> {
  const { taskId } = useFeed();
  return useMutation({
    mutationFn: () => api[command](taskId),
    onError: showError,
  });
}
