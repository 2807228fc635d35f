import type { Page } from "@nightjar/protocol";
import { keepPreviousData, type UseInfiniteQueryResult, useInfiniteQuery } from "@tanstack/react-query";

interface PagesOptions {
  refetchInterval?: number;
  /** The list of the key before stays in view while the next one loads. */
  keepsPrevious?: boolean;
}

/** A list that is read a page at a time, as `ShowMore` asks. */
export function usePages<Item>(
  queryKey: unknown[],
  read: (after: string | undefined) => Promise<Page<Item>>,
  { refetchInterval, keepsPrevious }: PagesOptions = {},
): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => read(pageParam),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepsPrevious ? keepPreviousData : undefined,
    refetchInterval,
  });
}
