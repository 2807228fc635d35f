import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { type ComponentType, memo, type ReactNode, useMemo, useState } from "react";
import { plural } from "../lib/format.ts";
import { Badge } from "../ui/notice.tsx";
import { changedWords } from "./changed-words.ts";
import { type DiffFile, type DiffLine, diffFiles } from "./diff-files.ts";
import { Exact } from "./exact.tsx";

const LINES_AT_ONCE = 400;
const FILES_AT_ONCE = 40;
const LINE_LOOKS: Record<DiffLine["kind"], { sign: string; className: string; changedWord?: string }> = {
  added: { sign: "+", className: "bg-good-soft", changedWord: "bg-good/20" },
  removed: { sign: "−", className: "bg-bad-soft", changedWord: "bg-bad/20" },
  context: { sign: "", className: "" },
  note: { sign: "", className: "bg-sunken text-muted" },
};

/** For what is put around each line of a file. */
export interface RowProps {
  path: string;
  line: DiffLine;
  isFirst: boolean;
  children: ReactNode;
}

type Row = ComponentType<RowProps>;

export function LineCounts({
  files,
}: {
  files: { added: number | null; removed: number | null }[];
}): ReactNode {
  const sum = (side: "added" | "removed"): number =>
    files.reduce((lines, file) => lines + (file[side] ?? 0), 0);
  return (
    <span className="shrink-0 whitespace-nowrap font-mono font-normal text-xs">
      <span className="text-good">+{sum("added")}</span> <span className="text-bad">−{sum("removed")}</span>
    </span>
  );
}

interface PortionsProps<Item> {
  items: Item[];
  size: number;
  noun: string;
  children(item: Item, index: number): ReactNode;
}

/** A generated file or a vendored folder must not freeze the page. */
function Portions<Item>({ items, size, noun, children }: PortionsProps<Item>): ReactNode {
  const [shown, setShown] = useState(size);
  return (
    <>
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <button
          type="button"
          className="w-full bg-accent-soft py-2 font-medium font-sans text-accent text-xs"
          onClick={() => setShown(shown * 2)}
        >
          Show more ({plural(items.length - shown, noun)} not shown)
        </button>
      )}
    </>
  );
}

function Line({ line }: { line: DiffLine }): ReactNode {
  const { sign, className, changedWord } = LINE_LOOKS[line.kind];
  const text = line.text.replace(/\r$/, "");
  const Text = line.kind === "added" ? "ins" : line.kind === "removed" ? "del" : "span";
  const gutter = "min-w-9 shrink-0 select-none text-right text-muted text-xs leading-5";
  return (
    <div className={clsx("flex pr-3", className)}>
      <span className={clsx(gutter, "max-sm:hidden")}>{line.oldNumber}</span>
      <span className={gutter}>{line.newNumber}</span>
      <span className="w-6 shrink-0 select-none pl-1 text-center text-muted">{sign}</span>
      <Text className="min-h-5 min-w-0 no-underline">
        {changedWords(text, line.counterpart?.replace(/\r$/, "")).map((part, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one line have no other identity
          <span key={index} className={clsx("rounded-xs", part.changed && changedWord)}>
            <Exact text={part.text} />
          </span>
        ))}
        {line.ending && (
          <span
            title={`Ends in ${line.ending}`}
            className="ml-2 select-none rounded border px-1 text-[0.8em] text-muted"
          >
            {line.ending}
          </span>
        )}
      </Text>
    </div>
  );
}

function Lines({ lines, path = "", Row }: { lines: DiffLine[]; path?: string; Row?: Row }): ReactNode {
  return (
    <div className="verbatim">
      <Portions items={lines} size={LINES_AT_ONCE} noun="line">
        {(line, index) =>
          Row ? (
            <Row key={index} path={path} line={line} isFirst={index === 0}>
              <Line line={line} />
            </Row>
          ) : (
            <Line key={index} line={line} />
          )
        }
      </Portions>
    </div>
  );
}

function File({ file, Row }: { file: DiffFile; Row?: Row }): ReactNode {
  return (
    <details open className="group/file overflow-hidden rounded-lg border bg-surface">
      <summary className="flex list-none flex-wrap items-center gap-2 bg-sunken px-2.5 py-2 focus-visible:-outline-offset-2">
        <ChevronRight className="size-3.5 shrink-0 text-muted group-open/file:rotate-90" />
        <span className="verbatim min-w-32 flex-1 font-medium">
          <Exact text={file.path} />
        </span>
        {file.notes.map((note) => (
          <Badge key={note}>
            <span className="max-w-60 truncate" title={note}>
              {note}
            </span>
          </Badge>
        ))}
        {file.lines.length > 0 && <LineCounts files={[file]} />}
      </summary>
      <Lines lines={file.lines} path={file.path} Row={Row} />
    </details>
  );
}

interface DiffProps {
  diff: string;
  /** Leaves out the file's heading, for a place that already names the file. */
  bare?: boolean;
  Row?: Row;
}

export const Diff = memo(function Diff({ diff, bare, Row }: DiffProps): ReactNode {
  const files = useMemo(() => diffFiles(diff), [diff]);
  if (!files) return <Lines lines={diff.split("\n").map((text) => ({ kind: "context", text }))} />;
  if (bare) return <Lines lines={files.flatMap((file) => file.lines)} />;
  return (
    <div className="space-y-3">
      <Portions items={files} size={FILES_AT_ONCE} noun="file">
        {(file, index) => <File key={`${index}:${file.path}`} file={file} Row={Row} />}
      </Portions>
    </div>
  );
});
