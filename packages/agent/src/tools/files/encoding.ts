import { isUtf8 } from "node:buffer";
import { getEncoding } from "encoding-sniffer/sniffer";
import iconv from "iconv-lite";

const BOM = "\uFEFF";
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
  const encoding = getEncoding(bytes, { userEncoding: isUtf8(bytes) ? "UTF-8" : "windows-1252" });
  const text = iconv.decode(bytes, encoding, { stripBOM: false });
  const bomBytes = text.startsWith(BOM) ? encode(BOM, encoding).length : 0;
  return { bytes, encoding, bomBytes, text: bomBytes > 0 ? text.slice(1) : text };
}

export function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

export function canEncode(text: string, encoding: string): boolean {
  return iconv.decode(encode(text, encoding), encoding, { stripBOM: false }) === text;
}

export function isBinary(text: string): boolean {
  return text.slice(0, BINARY_SNIFF_CHARS).includes("\0");
}
