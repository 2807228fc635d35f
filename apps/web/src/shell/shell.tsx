"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useMe, useSystem } from "../lib/queries.ts";
import { Notice } from "../ui/notice.tsx";
import { Loaded } from "../ui/states.tsx";
import { TopBar } from "./top-bar.tsx";

function SystemBanner(): ReactNode {
  const problems = useSystem().data?.problems ?? [];
  if (problems.length === 0) return null;
  return (
    <div className="mx-auto w-full max-w-5xl px-4 pt-3 sm:px-6">
      <Notice tone="warn" title="Tasks cannot run right now">
        {problems.join("\n")}
      </Notice>
    </div>
  );
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const me = useMe();
  // On the first run a missing model is the next step, and no cause for alarm.
  const isFirstRun = usePathname() === "/start";
  if (!me.data)
    return (
      <main className="mx-auto max-w-5xl px-6 pt-24">
        <Loaded query={me}>{() => null}</Loaded>
      </main>
    );
  return (
    <div className="safe-area flex h-dvh flex-col">
      <TopBar />
      <main id="main" className="flex min-h-0 flex-1 flex-col">
        {!isFirstRun && <SystemBanner />}
        {children}
      </main>
    </div>
  );
}
