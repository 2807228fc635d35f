/** Prints a figure that has no target. */
export function show(what: string, figure: string): void {
  console.log(`  ${what.padEnd(52)}${figure}`);
}

/** Prints a figure beside its target, and gives back whether it met it. */
export function judge(what: string, figure: string, target: string, isMet: boolean): boolean {
  show(what, `${figure.padEnd(16)}${`target: ${target}`.padEnd(28)}${isMet ? "met" : "MISSED"}`);
  return isMet;
}

export function inMs(milliseconds: number): string {
  return `${milliseconds.toFixed(0)} ms`;
}

export function judgeAtMost(what: string, figure: number, most: number): boolean {
  return judge(what, `${Number(figure.toPrecision(3))}`, `at most ${most}`, figure <= most);
}
