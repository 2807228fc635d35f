/** Prints a figure that may be at most `most`. */
export function judge(what: string, figure: number, most: number): boolean {
  const isMet = figure <= most;
  console.log(`${what}: ${Number(figure.toPrecision(3))}, target ${most}: ${isMet ? "met" : "MISSED"}`);
  return isMet;
}
