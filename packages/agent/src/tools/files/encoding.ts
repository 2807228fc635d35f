import { isUtf8 } from "node:buffer";
import { getEncoding } from "encoding-sniffer/sniffer";
import iconv from "iconv-lite";

const BOM = "\uFEFF";
const BYTEWISE = "windows-1252";
/** As far as git looks to tell a binary file. */
const BINARY_SNIFF_CHARS = 8000;

/** A file as the model sees it, with what it takes to write the same bytes back. */
export interface TextFile {
  bytes: Buffer;
  encoding: string;
  /** The length of the byte order mark, which `text` leaves out. */
  bomBytes: number;
  text: string;
}

export function encode(text: string, encoding: string): Buffer {
  return iconv.encode(text, encoding, { addBOM: false });
}

/** Windows-1252 gives each byte one character, so an edit keeps the bytes of any other encoding too. */
export function decode(bytes: Buffer): TextFile {
  const marked = getEncoding(bytes, { userEncoding: "UTF-8" });
  const bom = encode(BOM, marked);
  const bomBytes = bom.equals(bytes.subarray(0, bom.length)) ? bom.length : 0;
  const encoding = marked === "UTF-8" && !isUtf8(bytes) ? BYTEWISE : marked;
  const text = iconv.decode(bytes.subarray(bomBytes), encoding, { stripBOM: false });
  return { bytes, encoding, bomBytes, text };
}

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

export function canEncode(text: string, encoding: string): boolean {
  // Five bytes have no character and all read as U+FFFD, which therefore names none of them.
  if (encoding === BYTEWISE && text.includes("\uFFFD")) return false;
  return iconv.decode(encode(text, encoding), encoding, { stripBOM: false }) === text;
}

export function isBinary(text: string): boolean {
  return text.slice(0, BINARY_SNIFF_CHARS).includes("\0");
}
