import type { ReactNode } from "react";
import { formatMoment, formatRelative } from "../lib/format.ts";
import { useNow } from "../lib/hooks.ts";

const REFRESH_MS = 30_000;

export function Ago({ time, isDeadline }: { time: string; isDeadline?: boolean }): ReactNode {
  const now = useNow(REFRESH_MS);
  return (
    <time dateTime={time} title={formatMoment(time)} className="whitespace-nowrap">
      {formatRelative(time, now, isDeadline)}
    </time>
  );
}

export function Moment({ time }: { time: string }): ReactNode {
  return <time dateTime={time}>{formatMoment(time)}</time>;
}
