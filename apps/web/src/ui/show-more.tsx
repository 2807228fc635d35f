import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./button.tsx";

interface ShowMoreProps {
  query: UseInfiniteQueryResult<unknown>;
  label?: string;
}

export function ShowMore({ query, label = "Show older ones" }: ShowMoreProps): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <Button className="w-full" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
      {label}
    </Button>
  );
}
