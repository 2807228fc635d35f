import {
  Bell,
  Boxes,
  CalendarClock,
  ChartLine,
  Cpu,
  FolderGit2,
  ListChecks,
  type LucideIcon,
  MessagesSquare,
  ScrollText,
  Shield,
  Sunrise,
  Users,
  Wallet,
  Webhook,
} from "lucide-react";

export interface SiteSection {
  label: string;
  href: string;
  icon: LucideIcon;
  /** The paths of its other pages. */
  holds?: RegExp;
  adminOnly?: boolean;
}

export const WORK: SiteSection[] = [
  { label: "Tasks", href: "/", icon: ListChecks, holds: /^\/(tasks\/|best-of\/|new-task)/ },
  { label: "Batches", href: "/batches", icon: Boxes, holds: /^\/new-batch/ },
  { label: "Schedules", href: "/schedules", icon: CalendarClock },
  { label: "Report", href: "/report", icon: Sunrise },
  { label: "Insights", href: "/insights", icon: ChartLine },
  { label: "Repos", href: "/repos", icon: FolderGit2, holds: /^\/new-repo/ },
];

export const SETTINGS: SiteSection[] = [
  { label: "People", href: "/people", icon: Users },
  { label: "Models", href: "/models", icon: Cpu },
  { label: "Budgets", href: "/budgets", icon: Wallet },
  { label: "Policy", href: "/policy", icon: Shield },
  { label: "Notifications", href: "/notifications", icon: Bell },
  { label: "Slack", href: "/slack", icon: MessagesSquare },
  { label: "Hooks", href: "/hooks", icon: Webhook, adminOnly: true },
  { label: "Audit", href: "/audit", icon: ScrollText, adminOnly: true },
];

export function isAt({ href, holds }: SiteSection, pathname: string): boolean {
  return pathname === href || pathname.startsWith(`${href}/`) || (holds?.test(pathname) ?? false);
}
