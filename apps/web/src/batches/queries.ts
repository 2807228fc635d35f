import type { BatchDetail } from "@nightjar/protocol";
import {
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { api } from "../lib/api.ts";

/** Under `tasks`, so that `useLiveTasks` has them read again. */
export const BATCHES_KEY = ["tasks", "batches"];

export function useBatch(id: string): UseQueryResult<BatchDetail> {
  return useQuery({ queryKey: [...BATCHES_KEY, id], queryFn: () => api.batches.getBatch(id) });
}

/** A request that answers with the batch as it has become. */
export function useBatchChange<Input = void>(
  change: (input: Input) => Promise<BatchDetail>,
): UseMutationResult<BatchDetail, Error, Input> {
  const queryClient = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSuccess(batch) {
      queryClient.setQueryData([...BATCHES_KEY, batch.id], batch);
      void queryClient.invalidateQueries();
    },
  });
}
