import { ATTACHMENTS_DIR } from "@nightjar/protocol";

/** At four bytes each, with the ending, these still fit the 255 bytes of a file's name. */
const STEM_CHARS = 55;
const ENDING = /(?:\.[a-z\d]{1,10}){0,2}$/i;

/** Without what could break a line, or turn `exe.png` round. */
export function shownName(name: string): string {
  return name.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "_").trim();
}

/** A path that needs no quotes in a shell. The folder's number parts files of one name. */
export function pathFor(number: number, name: string): string {
  const plain = name.normalize("NFC").replace(/[^\p{L}\p{M}\p{N}._+-]+/gu, "_");
  const ending = ENDING.exec(plain)?.[0] ?? "";
  const stem = [...plain.slice(0, plain.length - ending.length)].slice(0, STEM_CHARS).join("");
  return `${ATTACHMENTS_DIR}/${number}/${(stem + ending).replace(/^-|^\.*$/, "_")}`;
}
