import { type NightSettings, onTheHour, type QuietHours } from "@nightjar/protocol";
import { Cron } from "croner";

const DAY_MS = 86_400_000;

export interface Span {
  from: Date;
  until: Date;
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

/** One instant for each date and time of day, also where daylight saving skips or repeats that time. */
export function instantOf(date: string, time: string, timezone: string): Date {
  return new Cron(`${date}T${time}:00`, { timezone }).getOnce() as Date;
}

/** The first date on which this time of day is not before `now`. No zone is a whole day from UTC. */
function nextDateOf(time: string, timeZone: string, now: Date): string {
  let date = addDays(now.toISOString().slice(0, 10), -1);
  while (instantOf(date, time, timeZone) < now) date = addDays(date, 1);
  return date;
}

/** A night begins at the very instant at which the one before it ends. */
export function spanOf(date: string, { hour, timeZone }: NightSettings): Span {
  const endOf = (day: string): Date => instantOf(day, onTheHour(hour), timeZone);
  return { from: endOf(addDays(date, -1)), until: endOf(date) };
}

export function nightAt(now: Date, { hour, timeZone }: NightSettings): string {
  return nextDateOf(onTheHour(hour), timeZone, now);
}

/** Null outside quiet hours. They hold their first instant and not their last. */
export function quietUntil({ from, until, timeZone }: QuietHours, now: Date): Date | null {
  const justAfter = new Date(now.getTime() + 1);
  const next = (time: string): Date => instantOf(nextDateOf(time, timeZone, justAfter), time, timeZone);
  const end = next(until);
  return end < next(from) ? end : null;
}
