export interface Block {
  text: string;
  /** For fenced code: what follows the opening fence, and the lines between the two. */
  fence?: { info: string; code: string };
}

/** The first lookahead keeps each shorter run of backticks from scanning the line again. */
const FENCE = /^\s*(`{3,}(?!`)(?!.*`)|~{3,})(.*)$/s;
const CODE_SPAN = /(?<!`)(`{1,5})(?!`).{1,2000}?(?<!`)\1(?!`)/g;
const IMPORT = /(?<=^|[\s(["'*])@((?:\\ |[^\s`])+)/gm;

function closes(mark: string, line: string): boolean {
  const text = line.trim();
  return text.startsWith(mark) && /^(`+|~+)$/.test(text);
}

/** Joined with line breaks, the blocks give the text back. */
export function splitAtFences(text: string): Block[] {
  const blocks: Block[] = [];
  const lines = text.split("\n");
  let start = 0;
  for (let index = 0; index < lines.length; index++) {
    const [, mark, info = ""] = FENCE.exec(lines[index] ?? "") ?? [];
    if (!mark) continue;
    if (index > start) blocks.push({ text: lines.slice(start, index).join("\n") });
    const opened = index;
    do index++;
    while (index < lines.length && !closes(mark, lines[index] ?? ""));
    const code = lines.slice(opened + 1, index).join("\n");
    start = index + 1;
    blocks.push({ text: lines.slice(opened, start).join("\n"), fence: { info: info.trim(), code } });
  }
  if (start < lines.length) blocks.push({ text: lines.slice(start).join("\n") });
  return blocks;
}

function dropComments(prose: string): string {
  const end = prose.lastIndexOf("-->") + "-->".length;
  if (!prose.includes("-->")) return prose;
  return prose.slice(0, end).replace(/^ {0,3}<!--[\s\S]*?-->[ \t]*\n?/gm, "") + prose.slice(end);
}

/** Comments that start a line are for people. */
export function withoutComments(text: string): string {
  return splitAtFences(text)
    .map((block) => (block.fence ? block.text : dropComments(block.text)))
    .join("\n")
    .trim();
}

/** Each `@path` outside code, less the punctuation of its sentence. */
export function importsIn(text: string): string[] {
  const prose = splitAtFences(text).filter(({ fence }) => !fence);
  const found = prose.flatMap((block) => [...block.text.replace(CODE_SPAN, " ").matchAll(IMPORT)]);
  const paths = found.map(([, path = ""]) =>
    path
      .slice(0, 1000)
      .replace(/(#|\]\().*|[.,;:!?)\]"'*]+$/, "")
      .replaceAll("\\ ", " "),
  );
  return [...new Set(paths.filter(Boolean))];
}

export function firstParagraph(text: string): string {
  const paragraphs = withoutComments(text.slice(0, 10_000)).split(/\n\s*\n/);
  const isHeading = (paragraph: string): boolean => /^#+ [^\n]*$/.test(paragraph);
  const [first = "", second = ""] = paragraphs;
  // A title alone seldom says what a skill is for.
  const addsSecond = isHeading(first) && second !== "" && !/^(#|```)/.test(second);
  return (addsSecond ? `${first}: ${second}` : first).replace(/^#+ /, "");
}
