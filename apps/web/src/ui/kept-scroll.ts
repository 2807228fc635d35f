import { type RefCallback, useCallback } from "react";

const topByVisit = new Map<string, number>();

/** For a page's scrolling pane. After Back or Forward, browsers restore only the document's own place. */
export function useKeptScroll(title: string): RefCallback<HTMLElement> {
  return useCallback(
    (pane) => {
      if (!pane || !globalThis.navigation) return;
      // One entry of the history can show several pages in turn.
      const visit = (): string => `${navigation.currentEntry?.key} ${title}`;
      pane.scrollTop = topByVisit.get(visit()) ?? pane.scrollTop;
      pane.onscroll = () => topByVisit.set(visit(), pane.scrollTop);
    },
    [title],
  );
}
