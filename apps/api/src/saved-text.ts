import iconv from "iconv-lite";
import { detect } from "jschardet";

/** What spreadsheets and editors save. A few short lines are too little to tell more encodings apart by. */
const ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "windows-1252"];

/** Null for what is not text. */
export function decodeSavedText(bytes: Buffer): string | null {
  const { encoding } = detect(bytes, { detectEncodings: ENCODINGS });
  const text = encoding && iconv.decode(bytes, encoding.replace(/-sig$/i, ""));
  return text && !text.includes("\0") ? text.toWellFormed() : null;
}
