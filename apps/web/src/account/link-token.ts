import { useSyncExternalStore } from "react";

function onHashChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** It travels in the fragment, which browsers keep out of requests and so out of logs. Undefined until mounted. */
export function useLinkToken(): string | undefined {
  return useSyncExternalStore(
    onHashChange,
    () => new URLSearchParams(location.hash.slice(1)).get("token") ?? "",
    () => undefined,
  );
}
