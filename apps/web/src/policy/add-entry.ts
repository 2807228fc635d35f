import { type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { api } from "../lib/api.ts";
import { showError } from "../ui/show-error.ts";
import { type ListField, withEntries } from "./settings-text.ts";

/** Adds an entry to a list of the repo's settings, or of the server's when there is no repo. */
export function useAddEntry(field: ListField, repoId?: string): UseMutationResult<void, Error, string> {
  const queryClient = useQueryClient();
  return useMutation({
    // Each reads the settings and writes them back, so two at once would lose an entry.
    scope: { id: "settings" },
    async mutationFn(entry: string): Promise<void> {
      const saved = await (repoId ? api.getRepo(repoId) : api.getPolicy());
      const settings = withEntries(saved.settings, field, [entry]);
      await (repoId ? api.updateRepo(repoId, { settings }) : api.updatePolicy({ settings }));
      await queryClient.invalidateQueries({ queryKey: [repoId ? "repos" : "policy"] });
    },
    onError: showError,
  });
}
