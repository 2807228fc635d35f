import { BATCH_LIMITS } from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { CsvError, parse } from "csv-parse/sync";
import { decodeSavedText } from "../saved-text.ts";

/** Each column's spellings, in lower case and without spaces or punctuation. */
const SPELLINGS = {
  prompt: ["prompt", "prompts", "task", "tasks", "description", "instruction", "instructions", "details"],
  title: ["title", "summary"],
  repo: ["repo", "repository", "reponame", "repositoryname", "repoid", "repourl"],
  id: ["id", "key", "taskid", "no", "number"],
  after: ["after", "dependson", "dependency", "blockedby"],
  issue: ["issue", "issuenumber"],
  baseBranch: ["basebranch", "base", "branch"],
  model: ["model"],
  maxUsd: ["maxusd", "budget", "budgetusd", "maxcost", "maxcostusd", "limit", "limitusd"],
};
export type Column = keyof typeof SPELLINGS;

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_ABOVE_HEADER = 20;
/** Reading holds up the process, so it stops here. Blank rows count, other than those at the end. */
const MAX_ROWS = 2000;
const MAX_COLUMNS = 1000;
/** For all but a prompt and a title. */
const MAX_CELL_CHARS = 500;
const PARSING = { relax_column_count: true, relax_quotes: true, record_delimiter: ["\r\n", "\n", "\r"] };

export interface Row {
  /** As a spreadsheet numbers it. */
  number: number;
  cells: Partial<Record<Column, string>>;
  /** A cell under no heading, as when a delimiter in a prompt was not quoted. */
  stray: string | undefined;
}

export interface Table {
  rows: Row[];
  unknownHeadings: string[];
}

interface Reading {
  records: string[][];
  headerAt: number;
  knownColumns: number;
  /** Why the records end early. */
  fault: string | null;
}

function refuse(message: string): never {
  throw new InvalidFieldError("csv", message);
}

function columnOf(heading: string): Column | undefined {
  const spelling = heading
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
  return (Object.keys(SPELLINGS) as Column[]).find((column) => SPELLINGS[column].includes(spelling));
}

/** None unless one of them says what to do. */
function knownColumnsIn(record: string[]): number {
  const columns = record.flatMap((heading) => columnOf(heading) ?? []);
  return columns.some((column) => ["prompt", "title", "issue"].includes(column)) ? columns.length : 0;
}

function filledCells(record: string[] = []): number {
  return record.filter((cell) => cell.trim()).length;
}

/** The first row that names a column, unless it is a title or a note. A task's cells can spell columns too. */
function findHeader(records: string[][]): Pick<Reading, "headerAt" | "knownColumns"> {
  const counts = records.slice(0, ROWS_ABOVE_HEADER + 1).map(knownColumnsIn);
  const first = counts.findIndex((count) => count > 0);
  const isTitle = filledCells(records[first]) === 1;
  const fuller = counts.findIndex(
    (count, at) => count > (counts[first] ?? 0) && (isTitle || count === filledCells(records[at])),
  );
  // With one column the two look alike, and the header is the one that the other is followed by.
  const next = records.findIndex((record, at) => at > first && filledCells(record) > 0);
  const [headerAt = first] = [fuller, isTitle ? next : -1].filter((at) => counts[at]);
  return { headerAt, knownColumns: counts[headerAt] ?? 0 };
}

/** A spreadsheet saves every row that was ever formatted. */
function withoutBlankEnd(text: string, delimiter: string): string {
  let end = text.length;
  while (end > 0 && `${delimiter} \r\n`.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end + text.slice(end).search(/[\r\n]|$/));
}

function readWith(text: string, delimiter: string): Reading {
  const records: string[][] = [];
  let fault: string | null = null;
  function add(record: string[]): undefined {
    records.push(record.slice(0, MAX_COLUMNS + 1));
    if (record.length > MAX_COLUMNS) refuse(`row ${records.length}: it has more than ${MAX_COLUMNS} columns`);
    if (records.length > MAX_ROWS)
      refuse(`has more than ${MAX_ROWS} rows, and a batch takes at most ${BATCH_LIMITS.tasks} tasks`);
  }
  try {
    parse(withoutBlankEnd(text, delimiter), { ...PARSING, delimiter, ltrim: true, on_record: add });
  } catch (error) {
    if (error instanceof InvalidFieldError) fault = error.message;
    else if (error instanceof CsvError) fault = `row ${records.length + 1}: ${causeOf(error)}`;
    else throw error;
  }
  return { records, fault, ...findHeader(records) };
}

function causeOf({ code, message }: CsvError): string {
  return code === "CSV_QUOTE_NOT_CLOSED" ? "a quotation mark is opened and never closed" : message;
}

function checkLengths({ number, cells: { prompt: _prompt, title: _title, ...short } }: Row): void {
  for (const [column, cell] of Object.entries(short)) {
    if (cell.length > MAX_CELL_CHARS)
      refuse(`row ${number}: its ${column} is longer than ${MAX_CELL_CHARS} characters`);
  }
}

function strayCells({ records, headerAt }: Reading): number {
  return records.slice(headerAt).filter((record) => record.length > (records[headerAt]?.length ?? 0)).length;
}

/** The delimiter is the one under which the header shows: prompts are prose, and are full of the others. */
export function readTable(bytes: Buffer): Table {
  if (bytes.length === 0) refuse("is empty");
  const text =
    decodeSavedText(bytes) ??
    refuse("is not a text file, or holds control characters. In a spreadsheet, choose Save As, then CSV");
  const [best] = DELIMITERS.map((delimiter) => readWith(text, delimiter)).sort(
    (one, other) => other.knownColumns - one.knownColumns || strayCells(one) - strayCells(other),
  );
  if (best?.fault) refuse(best.fault);
  if (!best?.knownColumns)
    refuse('has no header row. It needs a column named "prompt", and may have one named "repo"');
  const { records, headerAt } = best;
  const headings = (records[headerAt] ?? []).map((heading) => heading.trim());
  const columns = headings.map(columnOf);
  for (const [index, column] of columns.entries()) {
    const first = columns.indexOf(column);
    if (column && first < index)
      refuse(
        `row ${headerAt + 1}: the columns "${headings[first]}" and "${headings[index]}" mean the same. Rename one`,
      );
  }
  const rows = records.flatMap((record, index): Row[] => {
    const texts = record.map((cell) => cell.replace(/\r\n?/g, "\n").trim());
    const isHeaderAgain = headings.every((heading, at) => heading === (texts[at] ?? ""));
    if (index <= headerAt || isHeaderAgain || texts.every((cell) => cell === "")) return [];
    const cells = Object.fromEntries(
      columns.flatMap((column, at) => (column && texts[at] ? [[column, texts[at]]] : [])),
    );
    return [{ number: index + 1, cells, stray: texts.slice(headings.length).find(Boolean) }];
  });
  rows.forEach(checkLengths);
  return { rows, unknownHeadings: headings.filter((heading, at) => heading && !columns[at]) };
}
