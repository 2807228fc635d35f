export interface Clock {
  /** The forge's time at its last reply. Its timestamps are never compared with our own clock. */
  now(): Date;
  wait(ms: number): Promise<void>;
}

export function isSince(time: string, since: Date): boolean {
  return Date.parse(time) >= since.getTime();
}

export function isAfter(time: string, other: string): boolean {
  return Date.parse(time) > Date.parse(other);
}

export function earlier(time: string | Date, byMs: number): Date {
  return new Date(new Date(time).getTime() - byMs);
}

/** For a payload that tells only when its issue last changed, which is about when the event happened. */
export function shortlyBefore(time: string): Date {
  return earlier(time, 60_000);
}
