export interface Flag {
  initial: string;
  about: string;
}

export interface Benchmark<FlagName extends string = string> {
  about: string;
  flags: Record<FlagName, Flag>;
  /** Prints its figures, and resolves with whether all of them met their targets. */
  run(flags: Record<FlagName, string>): Promise<boolean>;
}

export class UsageError extends Error {}

export function wholeNumber(flag: string, text: string, least: number): number {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new UsageError(`--${flag} must be a whole number from ${least}.`);
}

export function progress(line: string): void {
  console.error(`${process.uptime().toFixed(0).padStart(5)} s  ${line}`);
}

/** By nearest rank, so it is always a time that was seen. */
export function percentile(samples: number[], percent: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * percent) / 100) - 1] ?? Number.NaN;
}
