import { Prisma } from "../../generated/client.ts";

const WORD_CHARS = 40;
/** Scripts without spaces are searched by character. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

/** Not Postgres's own parser, whose idea of a letter and of its case depends on the database's locale. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKD").toLowerCase().replaceAll(/\p{M}/gu, "").replaceAll(UNSPACED, " $& ");
  const words = plain.replaceAll("ς", "σ").match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...new Set(words.map((word) => [...word].slice(0, WORD_CHARS).join("")))];
}

/** The value of a `words` column. */
export function searchable(...texts: (string | null | undefined)[]): Prisma.Sql {
  return Prisma.sql`array_to_tsvector(${wordsOf(texts.join(" "))}::text[])`;
}

/** A text with no word in it matches nothing. */
export function matching(text: string): Prisma.Sql {
  const query = wordsOf(text).map((word) => `'${word}':*`);
  return query.length === 0 ? Prisma.sql`false` : Prisma.sql`words @@ ${query.join(" & ")}::tsquery`;
}
