import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";

export function ShowMore({ query }: { query: UseInfiniteQueryResult<unknown> }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <div className="flex justify-center">
      <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        Show older ones
      </Button>
    </div>
  );
}
