import { clsx } from "clsx";
import { ChevronDown, Inbox, Menu as MenuIcon, Plus } from "lucide-react";
import { usePathname, useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { AccountMenu } from "../account/account-menu.tsx";
import { useInboxCount } from "../inbox/use-inbox-count.ts";
import { useCanWrite, useIsAdmin } from "../lib/queries.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Link } from "../ui/link.tsx";
import { Logo } from "../ui/logo.tsx";
import { Menu } from "../ui/menu.tsx";
import { isAt, SETTINGS, type SiteSection, WORK } from "./sections.ts";

const MOST_COUNTED = 99;

function tabLook(isCurrent: boolean): string {
  return clsx(
    "flex h-8 items-center gap-1.5 rounded-lg px-2.5 font-medium text-[0.8125rem] pointer-coarse:h-10",
    isCurrent ? "bg-ink/6" : "text-muted hover:text-ink",
  );
}

function SectionMenu({ sections, trigger }: { sections: SiteSection[]; trigger: ReactNode }): ReactNode {
  const router = useRouter();
  const isAdmin = useIsAdmin();
  const actions = sections.map(
    ({ label, icon, href, adminOnly }, index) =>
      (isAdmin || !adminOnly) && {
        label,
        icon,
        startsGroup: index > 0 && href === SETTINGS[0]?.href,
        run: () => router.push(href),
      },
  );
  return <Menu trigger={trigger} actions={actions} />;
}

function Sections(): ReactNode {
  const pathname = usePathname();
  const all = [...WORK, ...SETTINGS];
  return (
    <nav aria-label="Sections" className="mr-auto flex min-w-0">
      <div className="flex max-lg:hidden">
        {WORK.map((section) => (
          <Link
            key={section.href}
            href={section.href}
            aria-current={isAt(section, pathname) ? "page" : undefined}
            className={tabLook(isAt(section, pathname))}
          >
            {section.label}
          </Link>
        ))}
        <SectionMenu
          sections={SETTINGS}
          trigger={
            <button type="button" className={tabLook(SETTINGS.some((section) => isAt(section, pathname)))}>
              Settings
              <ChevronDown className="size-3.5" />
            </button>
          }
        />
      </div>
      <SectionMenu
        sections={all}
        trigger={
          <button type="button" className={clsx(tabLook(true), "min-w-0 lg:hidden")}>
            <MenuIcon className="size-4 shrink-0" />
            <span className="truncate">
              {all.find((section) => isAt(section, pathname))?.label ?? "Menu"}
            </span>
          </button>
        }
      />
    </nav>
  );
}

function InboxLink(): ReactNode {
  const count = useInboxCount();
  const isCurrent = usePathname() === "/inbox";
  return (
    <Link href="/inbox" aria-current={isCurrent ? "page" : undefined} className={tabLook(isCurrent)}>
      <Inbox className="size-4" />
      <span className="max-sm:sr-only">Inbox</span>
      {count > 0 && (
        <span className="rounded-full bg-accent-soft px-1.5 text-accent text-xs tabular-nums">
          {count > MOST_COUNTED ? `${MOST_COUNTED}+` : count}
        </span>
      )}
    </Link>
  );
}

export function TopBar(): ReactNode {
  return (
    <header className="flex h-13 shrink-0 items-center gap-2 border-b bg-surface px-3 sm:gap-3 sm:px-6">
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
      <Sections />
      <InboxLink />
      {useCanWrite() && (
        <ButtonLink href="/new-task" icon={Plus} variant="primary" className="max-sm:px-2">
          <span className="max-sm:sr-only">New task</span>
        </ButtonLink>
      )}
      <AccountMenu />
    </header>
  );
}
