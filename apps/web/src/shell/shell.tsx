"use client";

import { clsx } from "clsx";
import { Plus } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { AccountMenu } from "../account/account-menu.tsx";
import { useMe, useSystem } from "../lib/queries.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Logo } from "../ui/logo.tsx";
import { Notice } from "../ui/notice.tsx";
import { Loaded } from "../ui/states.tsx";

const SECTIONS = [
  { label: "Tasks", href: "/", holds: /^\/($|tasks\/|best-of\/|new-task)/ },
  { label: "Repos", href: "/repos", holds: /^\/(repos|new-repo)/ },
  { label: "Models", href: "/models", holds: /^\/models/ },
  { label: "Policy", href: "/policy", holds: /^\/policy/ },
];

function TopBar(): ReactNode {
  const pathname = usePathname();
  return (
    <header className="flex h-13 shrink-0 items-center gap-1.5 border-b bg-surface px-3 sm:gap-4 sm:px-6">
      <a href="#main" className="card fixed -top-20 z-50 px-3 py-2 focus:top-2">
        Skip to content
      </a>
      <Link
        href="/"
        className="flex shrink-0 items-center gap-2 rounded-md font-semibold text-[0.9375rem] tracking-tight"
      >
        <Logo size={24} />
        <span className="max-sm:sr-only">Nightjar</span>
      </Link>
      <nav aria-label="Sections" className="mr-auto flex">
        {SECTIONS.map(({ label, href, holds }) => (
          <Link
            key={href}
            href={href}
            aria-current={holds.test(pathname) ? "page" : undefined}
            className={clsx(
              "rounded-lg px-1.5 py-1.5 font-medium text-[0.8125rem] sm:px-2.5",
              holds.test(pathname) ? "bg-ink/6" : "text-muted hover:text-ink",
            )}
          >
            {label}
          </Link>
        ))}
      </nav>
      <ButtonLink href="/new-task" icon={Plus} variant="primary" className="max-sm:px-2">
        <span className="max-sm:sr-only">New task</span>
      </ButtonLink>
      <AccountMenu />
    </header>
  );
}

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
    <div className="flex h-dvh flex-col">
      <TopBar />
      <main id="main" className="flex min-h-0 flex-1 flex-col">
        {!isFirstRun && <SystemBanner />}
        {children}
      </main>
    </div>
  );
}
