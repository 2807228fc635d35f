import truncatedWidth from "fast-string-truncated-width";
import { paintFor, printLines, type Style } from "./output.ts";
import { oneLine } from "./words.ts";

const GAP = "  ";
const NARROWEST_LAST_COLUMN = 20;

export type Cell = string | [text: string, style: Style];

function fitted(text: string, limit: number): string {
  const { index, ellipsed } = truncatedWidth(text, { limit, ellipsis: "…" });
  return text.slice(0, index) + (ellipsed ? "…" : "");
}

/** In a terminal, columns under headings, with the last cut to fit. In a pipe, whole values between tabs. */
export function printTable(headings: string[], rows: Cell[][]): Promise<void> {
  const textOf = (cell: Cell): string => oneLine(typeof cell === "string" ? cell : cell[0], Infinity);
  if (!process.stdout.isTTY) return printLines(rows.map((row) => row.map(textOf).join("\t")));
  const paint = paintFor(process.stdout);
  const all = [headings.map((heading): Cell => [heading, "dim"]), ...rows];
  const widthOf = (cell: Cell = ""): number => truncatedWidth(textOf(cell)).width;
  const widths = headings.slice(0, -1).map((_, at) => Math.max(...all.map((row) => widthOf(row[at]))));
  const used = widths.reduce((sum, width) => sum + width + GAP.length, 0);
  const room = Math.max(NARROWEST_LAST_COLUMN, (process.stdout.columns || Infinity) - used);
  const show = (cell: Cell, at: number): string => {
    const style = typeof cell === "string" ? undefined : cell[1];
    const width = widths[at];
    if (width === undefined) return paint(fitted(textOf(cell), room), style);
    return paint(textOf(cell), style) + " ".repeat(width - widthOf(cell));
  };
  return printLines(all.map((row) => row.map(show).join(GAP)));
}
