import type { ReactNode } from "react";
import { Ago } from "../ui/time.tsx";

export function hasExpired(time: string | null): boolean {
  return time !== null && Date.parse(time) <= Date.now();
}

export function Expiry({ time }: { time: string | null }): ReactNode {
  if (time === null) return "Never expires";
  const isPast = hasExpired(time);
  return (
    <>
      {isPast ? "Expired" : "Expires"} <Ago time={time} isDeadline={!isPast} />
    </>
  );
}
