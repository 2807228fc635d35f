import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Page } from "./web-fetch-download.ts";

const SNIFFED_BYTES = 4096;
const CONVERTER_HEAP_MB = 512;
const HTML_TYPES = new Set(["text/html", "application/xhtml+xml"]);
const BINARY_TYPE = /^(?:image\/(?!svg)|audio\/|video\/|font\/|application\/pdf$)/;
const DECLARED_CHARSET = /<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?([\w:.-]+)/i;
const BYTE_ORDER_MARKS = { "utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff" };

function decoderFor(label: string | undefined): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(label);
  } catch {
    return new TextDecoder();
  }
}

/** In a browser's order: the byte order mark, the header, the markup's own word, then UTF-8. */
function decode({ bytes, charset, mediaType }: Page): string {
  const head = bytes.toString("latin1", 0, SNIFFED_BYTES);
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => head.startsWith(mark))?.[0];
  const declared = /^$|html|xml/.test(mediaType) ? DECLARED_CHARSET.exec(head)?.[1] : undefined;
  // Markup that could be read as ASCII is not UTF-16, whatever it says.
  return decoderFor(marked ?? charset ?? declared?.replace(/^utf-16.*/i, "utf-8")).decode(bytes);
}

/** A large page can take seconds, during which this thread has leases to renew. */
async function convertHtml(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const converter = new Worker(new URL("./web-fetch-converter.ts", import.meta.url), {
    workerData: { html, url: url.href },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: CONVERTER_HEAP_MB },
  });
  try {
    const [text] = await once(converter, "message", { signal });
    return text as string;
  } finally {
    await converter.terminate();
  }
}

/** Null for binary content. */
export async function textOf(page: Page, signal: AbortSignal): Promise<string | null> {
  if (BINARY_TYPE.test(page.mediaType)) return null;
  const decoded = decode(page);
  const isHtml =
    HTML_TYPES.has(page.mediaType) || (page.mediaType === "" && /^\s*<(?:!doctype )?html/i.test(decoded));
  if (!isHtml && decoded.slice(0, SNIFFED_BYTES).includes("\0")) return null;
  const text = isHtml ? await convertHtml(decoded, page.url, signal) : decoded;
  return text.replaceAll("\0", "").replaceAll("\r\n", "\n");
}
