"use client";

import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { ThemeProvider } from "next-themes";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import type { ReactNode } from "react";
import { Toaster } from "sonner";
import { ThemeColour } from "../install/theme-colour.tsx";
import { hasStatus, wasRefused } from "../lib/api.ts";
import { signInPath } from "../lib/return-path.ts";
import { startEarly } from "../task/log/head-start.ts";

const PUBLIC_PATHS = ["/sign-in", "/welcome", "/join"];
const READ_RETRIES = 2;

function leaveIfSignedOut(error: Error): void {
  if (hasStatus(error, 401) && !PUBLIC_PATHS.includes(location.pathname))
    location.replace(signInPath(location));
}

const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: leaveIfSignedOut }),
  mutationCache: new MutationCache({ onError: leaveIfSignedOut }),
  // A service on this machine answers even while the browser calls itself offline.
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: (failures, error) => !wasRefused(error) && failures < READ_RETRIES,
    },
    // What a form sent, or got back, can be a secret, which must not wait in the cache.
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

// There is no location at build time.
startEarly(globalThis.location?.pathname ?? "");

const TOAST = {
  unstyled: true,
  className: "card flex w-full items-center gap-2 px-4 py-3 font-sans shadow-lg",
};

export function Providers({ children }: { children: ReactNode }): ReactNode {
  return (
    <ThemeProvider attribute="class" storageKey="nightjar.theme">
      <QueryClientProvider client={queryClient}>
        <NuqsAdapter>{children}</NuqsAdapter>
      </QueryClientProvider>
      <ThemeColour />
      <Toaster position="top-center" toastOptions={TOAST} />
    </ThemeProvider>
  );
}
