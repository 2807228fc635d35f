import { z } from "zod";
import { decode } from "./encoding.ts";
import { clipLine, splitLines } from "./lines.ts";
import type { Search } from "./ripgrep.ts";

const MAX_MATCH_CHARS = 500;

/** Ripgrep sends base64 for what is not UTF-8. */
function textField(fromBytes: (bytes: Buffer) => string): z.ZodType<string> {
  return z.union([
    z.object({ text: z.string() }).transform(({ text }) => text),
    z.object({ bytes: z.string() }).transform(({ bytes }) => fromBytes(Buffer.from(bytes, "base64"))),
  ]);
}

const Text = textField((bytes) => decode(bytes).text);
/** Decoded as in ripgrep's plain lists of files, so that the two can be compared. */
const Name = textField((bytes) => bytes.toString());

const Hit = z.object({
  type: z.enum(["match", "context"]),
  data: z.object({
    path: Name,
    lines: Text,
    line_number: z.int(),
    submatches: z.array(z.object({ match: Text })),
  }),
});

function parseHit(line: string): z.infer<typeof Hit> | undefined {
  try {
    return Hit.safeParse(JSON.parse(line)).data;
  } catch {
    // The last line of output that was cut short.
    return undefined;
  }
}

/** `path:line:text` rows from `rg --json`, by path. Unlike plain output, no file name can pass for another. */
export function matchedLines(
  search: Search,
  style: { lineNumbers: boolean; onlyMatching: boolean },
): string[] {
  const hits = search.output.split("\n").flatMap((line) => parseHit(line) ?? []);
  const byFile = [...Map.groupBy(hits, ({ data }) => data.path)].sort(([a], [b]) => (a < b ? -1 : 1));
  return byFile.flatMap(([printed, inFile]) => {
    const name = search.nameOf(printed);
    if (name === null) return [];
    return inFile.flatMap(({ type, data }) => {
      const row = (line: string, offset: number): string => {
        const text = line.length > MAX_MATCH_CHARS ? search.mask(line) : line;
        const matchAt = text.length > MAX_MATCH_CHARS ? text.indexOf(data.submatches[0]?.match ?? "") : 0;
        const start = Math.max(0, matchAt - MAX_MATCH_CHARS / 2);
        const number = style.lineNumbers ? [data.line_number + offset] : [];
        return [name, ...number, clipLine(text, MAX_MATCH_CHARS, start)].join(type === "match" ? ":" : "-");
      };
      if (style.onlyMatching) return data.submatches.map(({ match }) => row(match, 0));
      return splitLines(data.lines.endsWith("\n") ? data.lines : `${data.lines}\n`).map(row);
    });
  });
}

/** `path:count` rows from `rg --count --null`, by path. */
export function matchCounts({ output, nameOf }: Search): string[] {
  const rows = [...output.matchAll(/([^\0]*)\0(\d+)\r?\n/gy)].flatMap(([, printed = "", count]) => {
    const name = nameOf(printed);
    return name === null ? [] : `${name}:${count}`;
  });
  return rows.sort();
}
