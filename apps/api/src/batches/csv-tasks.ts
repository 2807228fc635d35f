import { BATCH_LIMITS, type BatchPreview, BatchTaskRequest, findCycle } from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { type FieldError, invalidFields } from "../problem.ts";
import { type Row, readTable } from "./csv-table.ts";
import { type NamedRepo, reposCalled } from "./repo-names.ts";

const QUOTED_CHARS = 60;
/** What people and exports put in a cell that has no value. */
const NOTHING = /^([-–—]|n\/?a|#n\/a|null|none)$/i;

export interface RepoChoice {
  repos: NamedRepo[];
  /** For a task that names none. */
  repoId: string | undefined;
}

class CellError extends Error {}

function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED_CHARS ? `${text.slice(0, QUOTED_CHARS).toWellFormed()}…` : text);
}

function given(cell: string | undefined): string | undefined {
  return cell === undefined || NOTHING.test(cell) ? undefined : cell;
}

/** With a decimal point or comma, and perhaps marks between the thousands. */
function readUsd(cell: string): number {
  const digits = cell.normalize("NFKC").replace(/US\$|USD|[$\s'’]/gi, "");
  if (/^\d([.,]\d+)?e[+-]?\d+$/i.test(digits)) return Number(digits.replace(",", "."));
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(digits))
    throw new CellError(
      `the budget ${quoted(cell)} could be thousands or a fraction. Write it with two decimals, or none`,
    );
  const [, whole = "", fraction = ""] = /^(\d*|\d{1,3}(?:[.,]\d{3})+)(?:[.,](\d+))?$/.exec(digits) ?? [];
  if (whole + fraction === "")
    throw new CellError(`the budget ${quoted(cell)} is not an amount of dollars, such as 2.50`);
  return Number(`${whole.replace(/[.,]/g, "")}.${fraction}0`);
}

/** A spreadsheet may save 7 as 7.0, or 007 as 7. */
function idOf(cell: string): string {
  return cell.toLowerCase().replace(/^#?0*(0|[1-9]\d*)([.,]0+)?$/, "$1");
}

function readIssue(cell: string): number {
  if (!/^\d+$/.test(idOf(cell))) throw new CellError(`the issue ${quoted(cell)} is not a number, such as 12`);
  return Number(idOf(cell));
}

function readRepo(name: string | undefined, { repos, repoId }: RepoChoice): string {
  if (name === undefined && repoId) return repoId;
  if (name === undefined)
    throw new CellError("it names no repo. Fill that in, or choose a repo for such rows");
  const [repo, twin] = reposCalled(name, repos);
  if (!repo) throw new CellError(`the team has no repo called ${quoted(name)}`);
  if (twin) throw new CellError(`the team has several repos called ${quoted(name)}. Give the URL of one`);
  return repo.id;
}

function readAfter(cell: string, rows: Row[]): number {
  const [index, twin] = rows.flatMap(({ cells }, at) =>
    cells.id && idOf(cells.id) === idOf(cell) ? at : [],
  );
  if (index === undefined)
    throw new CellError(`it comes after ${quoted(cell)}, and no row has that in an "id" column`);
  if (twin !== undefined)
    throw new CellError(`it comes after ${quoted(cell)}, and several rows have that id`);
  return index;
}

/** The row's task, or else each of its faults. */
function readRow({ cells, stray }: Row, rows: Row[], choice: RepoChoice): BatchTaskRequest | string[] {
  if (stray)
    return [`${quoted(stray)} is under no heading. Put a cell that holds the delimiter in quotation marks`];
  const [issue, after, maxUsd] = [cells.issue, cells.after, cells.maxUsd].map(given);
  const prompt = [cells.title, cells.prompt].filter(Boolean).join("\n\n") || undefined;
  const faults = prompt || issue ? [] : ["it has no prompt"];
  function cell<Value>(read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof CellError)) throw error;
      faults.push(error.message);
      return undefined;
    }
  }
  const parsed = BatchTaskRequest.safeParse({
    repoId: cell(() => readRepo(given(cells.repo), choice)),
    prompt,
    issue: issue && cell(() => readIssue(issue)),
    after: after && cell(() => readAfter(after, rows)),
    baseBranch: given(cells.baseBranch),
    model: given(cells.model),
    maxUsd: maxUsd && cell(() => readUsd(maxUsd)),
  });
  if (faults.length > 0) return faults;
  return parsed.data ?? parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
}

export function checkTaskCount(field: string, count: number): void {
  if (count === 0) throw new InvalidFieldError(field, "holds no tasks");
  if (count > BATCH_LIMITS.tasks)
    throw new InvalidFieldError(
      field,
      `holds ${count} tasks, and a batch takes at most ${BATCH_LIMITS.tasks}`,
    );
}

/** Refuses the file with the faults of all of its rows, so that they can be mended in one go. */
export function readCsv(bytes: Buffer, choice: RepoChoice): BatchPreview {
  const { rows, unknownHeadings } = readTable(bytes);
  checkTaskCount("csv", rows.length);
  const errors: FieldError[] = [];
  const tasks = rows.flatMap((row) => {
    const read = readRow(row, rows, choice);
    if (!Array.isArray(read)) return read;
    errors.push(...read.map((fault) => ({ field: "csv", message: `row ${row.number}: ${fault}` })));
    return [];
  });
  if (errors.length > 0) throw invalidFields(422, errors);
  const circle = findCycle(tasks).map((index) => rows[index]?.number);
  if (circle.length > 0) {
    const cause =
      circle.length === 1 ? "it comes after itself" : `rows ${circle.join(", ")} wait for each other`;
    throw new InvalidFieldError("csv", `row ${circle[0]}: ${cause}`);
  }
  const unknown = unknownHeadings.slice(0, 20).map(quoted).join(", ");
  return { tasks, notes: unknown ? [`Columns that were left out: ${unknown}.`] : [] };
}
