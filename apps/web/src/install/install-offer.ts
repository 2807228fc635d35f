import { useSyncExternalStore } from "react";

interface InstallPrompt extends Event {
  prompt(): Promise<unknown>;
}

let offer: InstallPrompt | null = null;
const listeners = new Set<() => void>();

function setOffer(next: InstallPrompt | null): void {
  offer = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Before React starts, since the browser makes its offer once. */
export function awaitInstallOffer(): void {
  window.addEventListener("beforeinstallprompt", (event) => {
    event.preventDefault();
    setOffer(event as InstallPrompt);
  });
  window.addEventListener("appinstalled", () => setOffer(null));
}

/** Null where the browser has no way to ask, as in Safari, or the app is installed. */
export function useInstall(): (() => void) | null {
  const present = useSyncExternalStore(
    subscribe,
    () => offer,
    () => null,
  );
  if (!present) return null;
  return () => {
    setOffer(null);
    void present.prompt();
  };
}
