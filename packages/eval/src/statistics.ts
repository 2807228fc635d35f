const Z_95 = 1.959964;
/** Student's t for a two-sided 95% interval, from 1 degree of freedom up. */
const T_95 = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];
/** Every count of repeats up to 10 divides it, so differences of rates become whole numbers. */
const RATE_UNITS = 2520;

/** `interval` is for 95%, and null where one value gives none. */
export interface Estimate {
  value: number;
  interval: [number, number] | null;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

/** Wilson's interval over the tasks' rates. Attempts at one task are alike, so each task counts as one trial. */
export function rateOf(rates: number[]): Estimate {
  const [n, value] = [rates.length, mean(rates)];
  const pull = Z_95 ** 2 / n;
  const centre = (value + pull / 2) / (1 + pull);
  const half = (Z_95 * Math.sqrt((value * (1 - value) + pull / 4) / n)) / (1 + pull);
  return {
    value,
    interval: [Math.max(0, Math.min(value, centre - half)), Math.min(1, Math.max(value, centre + half))],
  };
}

/** With Student's interval. */
export function meanOf(values: number[]): Estimate {
  const [freedom, value] = [values.length - 1, mean(values)];
  if (freedom === 0) return { value, interval: null };
  // Past the table, the start of t's expansion around the normal is right to 0.001.
  const t = T_95[freedom - 1] ?? Z_95 + 2.372 / freedom + 3.03 / freedom ** 2;
  const half = t * Math.sqrt(sum(values.map((each) => (each - value) ** 2)) / freedom / values.length);
  return { value, interval: [value - half, value + half] };
}

/**
 * The mean of paired differences in rate, with Agresti and Min's interval. That adds half a task won, half lost and
 * one tied, so a few tasks that all agree do not pass for certainty.
 */
export function rateChangeOf(differences: number[]): Estimate {
  const n = differences.length + 2;
  const centre = sum(differences) / n;
  const variance = (sum(differences.map((each) => each ** 2)) + 1) / n - centre ** 2;
  const half = Z_95 * Math.sqrt(variance / n);
  return { value: mean(differences), interval: [Math.max(-1, centre - half), Math.min(1, centre + half)] };
}

/**
 * The exact two-sided chance of a total this far from zero, if each task's difference in rate were as likely to have
 * the other sign. With one attempt a task, this is McNemar's exact test.
 */
export function signFlipP(differences: number[]): number {
  const steps = differences.map((each) => Math.round(each * RATE_UNITS)).filter((step) => step !== 0);
  let chances = new Map([[0, 1]]);
  for (const step of steps) {
    const next = new Map<number, number>();
    for (const [total, chance] of chances)
      for (const to of [total + step, total - step]) next.set(to, (next.get(to) ?? 0) + chance / 2);
    chances = next;
  }
  const seen = Math.abs(sum(steps));
  return Math.min(1, sum([...chances].map(([total, chance]) => (Math.abs(total) >= seen ? chance : 0))));
}
