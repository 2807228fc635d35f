import { clsx } from "clsx";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

export const TONE_TEXT: Record<Tone, string> = {
  neutral: "text-muted",
  accent: "text-accent",
  good: "text-good",
  warn: "text-warn",
  bad: "text-bad",
};
export const TONE_BOX: Record<Tone, string> = {
  neutral: "bg-sunken",
  accent: "border-accent/25 bg-accent-soft",
  good: "border-good/25 bg-good-soft",
  warn: "border-warn/30 bg-warn-soft",
  bad: "border-bad/25 bg-bad-soft",
};
const TONE_ICON = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  const shape = "inline-flex h-5.5 shrink-0 items-center gap-1 whitespace-nowrap rounded-full border px-2";
  return (
    <span className={clsx(shape, "font-medium font-sans text-xs", TONE_BOX[tone], TONE_TEXT[tone])}>
      {children}
    </span>
  );
}

interface NoticeProps {
  tone: Tone;
  title?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone, title, actions, children }: NoticeProps): ReactNode {
  const Icon = TONE_ICON[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={clsx("flex gap-2.5 rounded-xl border p-3", TONE_BOX[tone])}
    >
      <Icon className={clsx("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
      <div className="min-w-0 flex-1 space-y-1">
        {title && <p className="font-medium">{title}</p>}
        {children && <div className="wrap-anywhere whitespace-pre-wrap">{children}</div>}
        {actions && <div className="flex flex-wrap gap-2 pt-1.5 empty:hidden">{actions}</div>}
      </div>
    </div>
  );
}
