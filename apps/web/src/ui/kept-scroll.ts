const topByVisit = new Map<string, number>();

/** A ref for a page's scrolling pane. After Back or Forward, browsers restore only the document's own place. */
export function keepScroll(pane: HTMLElement | null): void {
  if (!pane || !globalThis.navigation) return;
  // An entry keeps its key when another page replaces it.
  const visit = (): string => `${navigation.currentEntry?.key} ${location.pathname}`;
  pane.scrollTop = topByVisit.get(visit()) ?? 0;
  pane.onscroll = () => topByVisit.set(visit(), pane.scrollTop);
}
