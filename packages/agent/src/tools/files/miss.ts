import { numbered, splitLines } from "./lines.ts";

const MAX_SHOWN_LINES = 20;
const MAX_SHOWN_FILE_CHARS = 1500;
const MAX_COMPARED_LINES = 50;
/** Shorter text may be in the file by chance. */
const MIN_TELLING_CHARS = 12;

/** Ways in which a model's copy differs from the file. They explain a miss, and never make a match. */
const SLIPS: { fold(line: string): string; advice: string }[] = [
  { fold: (line) => line.trimEnd(), advice: "The spaces at the ends of lines differ." },
  {
    fold: (line) => line.replace(/\s+/g, ""),
    advice: "The whitespace differs: check tabs against spaces, and how many.",
  },
  {
    fold: (line) => line.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[–—]/g, "-").normalize(),
    advice: "The style of quotes, dashes or accents differs.",
  },
  { fold: (line) => line.replace(/^\s*\d+\t/, ""), advice: "Leave out Read's line numbers." },
];

function nearestStart(lines: string[], wanted: string[]): number {
  const compared = wanted.slice(0, MAX_COMPARED_LINES).map((line) => line.trim());
  const trimmed = lines.map((line) => line.trim());
  let best = { start: -1, score: 0 };
  for (let start = 0; start < trimmed.length; start++) {
    let score = 0;
    for (const [index, line] of compared.entries()) if (trimmed[start + index] === line) score += line.length;
    if (score > best.score) best = { start, score };
  }
  return best.start;
}

/** Showing a short file saves the step of reading it. */
function showIfShort(text: string): string {
  if (text === "" || text.length > MAX_SHOWN_FILE_CHARS) return "Read the file, and copy the text exactly.";
  const shown = splitLines(text).map((line, index) => numbered(line, index + 1));
  return `The whole file is:\n${shown.join("\n")}\n[Call Edit again, with old_string copied from these lines, without their numbers.]`;
}

/** Tells the model why `search` is not in `text`, both with LF endings. */
export function explainMiss(text: string, search: string, replacement: string): string {
  const lines = text.split("\n");
  const wanted = search.split("\n");
  const excerpt = (start: number): string =>
    lines
      .slice(start, start + Math.min(wanted.length, MAX_SHOWN_LINES))
      .map((line, index) => numbered(line, start + index + 1))
      .join("\n");

  for (const { fold, advice } of SLIPS) {
    const folded = lines.map(fold).join("\n");
    const foldedSearch = wanted.map(fold).join("\n");
    const at = foldedSearch.trim() === "" ? -1 : folded.indexOf(foldedSearch);
    if (at !== -1) return `${advice} The file has:\n${excerpt(folded.slice(0, at).split("\n").length - 1)}`;
  }
  const unescaped = search.replaceAll("\\n", "\n").replaceAll("\\t", "\t").replaceAll('\\"', '"');
  if (text.includes(unescaped)) return "It is escaped twice: send real line breaks, tabs and quotes.";
  const done =
    replacement.trim().length >= MIN_TELLING_CHARS && !search.includes(replacement)
      ? text.indexOf(replacement)
      : -1;
  if (done !== -1)
    return `new_string is already at line ${text.slice(0, done).split("\n").length}. Read it to see whether the edit is still needed.`;
  const start = nearestStart(lines, wanted);
  if (start === -1) return showIfShort(text);
  return `Copy the text exactly. The nearest lines are:\n${excerpt(start)}`;
}
