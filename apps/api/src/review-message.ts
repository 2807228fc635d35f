import { type LineComment, pathInMessage, type ReviewRequest } from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { type PatchedFile, readPatchLines } from "@nightjar/workspace";

const QUOTED_CHARS = 300;

/** As stored, and masked. */
export interface ReviewedDiffs {
  whole: string;
  sinceLastTurn: string;
}

type Files = Map<string, PatchedFile>;

/** The line is the repo's or the agent's text inside a person's message, so it must not pass for their words. */
function quoted(line: string): string {
  const text = line.trim();
  return JSON.stringify(text.length > QUOTED_CHARS ? `${text.slice(0, QUOTED_CHARS).toWellFormed()}…` : text);
}

function describe({ path, line, side = "new", text }: LineComment, field: string, diffs: Files[]): string {
  // Old lines are numbered as the base has them, which only the whole diff does.
  const files = diffs.slice(0, side === "old" ? 1 : undefined).flatMap((diff) => diff.get(path) ?? []);
  if (files.length === 0) throw new InvalidFieldError(`${field}.path`, "is not a file of the task's diff");
  const found = files.map((file) => file[side].get(line)).find((one) => one !== undefined);
  if (found === undefined)
    throw new InvalidFieldError(
      `${field}.line`,
      `is not a line that the task's diff shows on its ${side} side`,
    );
  const place = side === "old" ? `line ${line} before your change, which read` : `line ${line}, which reads`;
  return `On ${pathInMessage(path)}, ${place} ${quoted(found)}:\n${text.trim()}`;
}

/** One follow-up message. Its first line titles the turn's commit. */
export function reviewMessage({ text = "", comments }: ReviewRequest, diffs: ReviewedDiffs): string {
  const overall = text.trim();
  if (comments.length === 0) {
    if (overall === "") throw new InvalidFieldError("comments", "is empty, and so is the text. Give either");
    return overall;
  }
  const files = [diffs.whole, diffs.sinceLastTurn].map(readPatchLines);
  const title = `Address ${comments.length === 1 ? "a review comment" : `${comments.length} review comments`}`;
  const described = comments.map((comment, index) => describe(comment, `comments.${index}`, files));
  return [title, overall, ...described].filter(Boolean).join("\n\n");
}
