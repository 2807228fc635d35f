import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";

/** Text that a Postgres column keeps unchanged: it refuses NUL and replaces half a surrogate pair. */
export function storableText(maxChars: number): z.ZodString {
  return z
    .string()
    .max(maxChars, { error: `must be at most ${maxChars} characters`, abort: true })
    .refine((text) => !text.includes("\0"), "must not contain a NUL character")
    .refine((text) => text.isWellFormed(), "must be valid Unicode");
}

/** For text that cannot be refused. Model providers reject half a surrogate pair too. */
export function madeStorable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\uFFFD");
}

/** At most `maxChars`, with an ellipsis if it was cut, and storable wherever the cut fell. */
export function clipped(text: string, maxChars: number): string {
  return madeStorable(text.length > maxChars ? `${text.slice(0, maxChars - 1)}…` : text);
}

export function oneLine(text: string, maxChars: number): string {
  return clipped(text.replace(/[\p{Cc}\s]+/gu, " ").trim(), maxChars);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function requiredText(maxChars: number): z.ZodString {
  return storableText(maxChars).regex(/\S/, "must not be empty");
}

export const Id = z.string().regex(/^[\w-]{1,64}$/, "is not an id");
export const Time = z.iso.datetime();
/** A time in a request, which may have an offset. */
export const Moment = z.iso.datetime({ offset: true, error: "must be a time such as 2030-01-31T18:00:00Z" });
export const Seq = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);
export const GitObjectId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
/** The SHA-256 of bytes stored beside a task's log. */
export const BlobId = z.string().regex(/^[0-9a-f]{64}$/, "is not a blob id");
export const Name = requiredText(INPUT_LIMITS.nameChars)
  .trim()
  .refine((name) => !/\p{Cc}/u.test(name), "must be one line, without control characters");
export const MessageText = requiredText(INPUT_LIMITS.messageChars);

const NOT_IN_A_REF = /[\p{Cc}\s~^:?*[\\]|\.\.|@\{|\/\/|^[-/.]|\/\.|[/.]$|\.lock(\/|$)|^@$|^HEAD$/u;
export const BranchName = requiredText(200).refine(
  (name) => !NOT_IN_A_REF.test(name),
  "is not a valid branch name",
);

/** Who did something. `id` is null for the admin token, the service itself, and people on a forge. */
export const Actor = z.object({
  id: z.string().nullable(),
  name: z.string(),
  /** For a person on a forge: the address that credits them in a commit. */
  email: z.string().optional(),
});
export type Actor = z.infer<typeof Actor>;
export const SERVICE_ACTOR: Actor = { id: null, name: "Nightjar" };

export interface Page<Item> {
  items: Item[];
  /** Pass as `after` to read on; null on the last page. */
  next: string | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

/** Coercion would also take "", " " and "0x10" for numbers. */
export function inQuery(whole: z.ZodInt): z.ZodType<number> {
  return z.preprocess((text) => (/^-?\d+$/.test(String(text)) ? Number(text) : text), whole);
}

const Cursor = z.string().regex(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/, "is not the `next` of a page");

export const PageQuery = z.strictObject({
  after: Cursor.optional(),
  limit: inQuery(z.int().min(1).max(INPUT_LIMITS.pageItems)).default(50),
});
export type PageQuery = z.infer<typeof PageQuery>;

/** An RFC 9457 problem document. */
export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
});
export type Problem = z.infer<typeof Problem>;
