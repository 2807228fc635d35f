import { checkLabel, counted, FLAG_WORDS, type Proof, RESULT_WORDS, type Task } from "@nightjar/protocol";
import type { Paint } from "./output.ts";
import { cost, oneLine, some, standing } from "./words.ts";

const LABEL_COLUMNS = 9;
const LISTED = 10;

export type Row = [label: string, values: (string | false | null | undefined)[]];

export function rowLines(rows: Row[], paint: Paint): string[] {
  return rows.flatMap(([label, values]) =>
    values
      .filter((value) => typeof value === "string" && value !== "")
      .map((value, at) => {
        const start = paint((at === 0 ? label : "").padEnd(LABEL_COLUMNS), "dim");
        return `  ${start}${oneLine(value as string, Infinity)}`;
      }),
  );
}

function firstOf(lines: string[], count = lines.length): string[] {
  return count > LISTED ? [...lines.slice(0, LISTED), `and ${count - LISTED} more`] : lines;
}

function proofRows({ checks, flags, flagCount, files }: Proof): Row[] {
  const results = checks.map((check) => {
    const failing = some([...check.tests.failing.names, ...check.tests.weakened.names], 3);
    return `${RESULT_WORDS[check.result]}: ${oneLine(checkLabel(check), 80)}${failing && ` (${failing})`}`;
  });
  const places = flags.map(({ kind, path, line }) => `${FLAG_WORDS[kind]}: ${path}${line ? `:${line}` : ""}`);
  const changes = files.map(
    ({ path, added, removed }) => `${path} (${added === null ? "binary" : `+${added} -${removed}`})`,
  );
  return [
    ["Checks", results],
    ["Look at", firstOf(places, flagCount)],
    ["Files", firstOf(changes)],
  ];
}

/** Where a task stands, and the evidence. */
export function summaryLines(task: Task, proof: Proof, more: Row[], paint: Paint): string[] {
  const [word, style] = standing(task);
  const isProved = task.status === "finished" && proof.commit !== null;
  const why = task.reason?.message ?? (isProved ? proof.headline : "");
  const rows: Row[] = [
    ...(isProved ? proofRows(proof) : []),
    [
      "Branch",
      [
        task.commit && task.branch,
        task.held &&
          `The latest work is not pushed: ${task.held === "denied" ? "the push was denied" : "it is one attempt of several"}.`,
        task.movedTo && "Someone has pushed to it since, so the verdict is stale.",
      ],
    ],
    ["PR", [task.pullRequest?.url]],
    ["Spent", [`${counted(task.steps, "step")}, ${cost(task.usage)}`]],
    ...more,
  ];
  const rest = why.startsWith(`${word} `) ? why.slice(word.length + 1) : null;
  const after = rest === null ? why && `: ${oneLine(why, Infinity)}` : ` ${oneLine(rest, Infinity)}`;
  return [paint(word, style) + after, ...rowLines(rows, paint)];
}
