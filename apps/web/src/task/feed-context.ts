import { createContext, use, useSyncExternalStore } from "react";
import type { TaskFeed } from "./log/task-feed.ts";

export const FeedContext = createContext<TaskFeed | null>(null);

export function useFeed(): TaskFeed {
  const feed = use(FeedContext);
  if (!feed) throw new Error("This belongs inside a task's page.");
  return feed;
}

/** Draws again only when the part that is picked has changed. */
export function useFeedPart<Part>(pick: (feed: TaskFeed) => Part): Part {
  const feed = useFeed();
  return useSyncExternalStore(feed.subscribe, () => pick(feed));
}

export function useLiveText(slot: string): string {
  return useFeedPart(({ live }) => live.get(slot) ?? "");
}
