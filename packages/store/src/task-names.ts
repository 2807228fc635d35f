import slugify from "@sindresorhus/slugify";

const TITLE_CHARS = 72;
const SLUG_CHARS = 40;
const SHORT_ID_CHARS = 8;

/** The prompt's first line, cut at a word when it is long. */
export function titleFor(prompt: string): string {
  const [firstLine = ""] = prompt.trim().split(/[\r\n]/, 1);
  const characters = [...firstLine.replace(/[\p{Cc}\s]+/gu, " ").trim()];
  if (characters.length <= TITLE_CHARS) return characters.join("") || "Task";
  const cut = characters.slice(0, TITLE_CHARS - 1).join("");
  return `${cut.replace(/ \S{0,20}$/, "")}…`;
}

export function branchFor(title: string, taskId: string): string {
  const words = slugify(title, { decamelize: false });
  const slug = words.length > SLUG_CHARS ? words.slice(0, SLUG_CHARS).replace(/-[^-]*$/, "") : words;
  // The end of a UUIDv7 is its random part.
  return `nightjar/${slug || "task"}-${taskId.slice(-SHORT_ID_CHARS)}`;
}
