import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { decodeBuffer } from "encoding-sniffer";
import type { Page } from "./web-fetch-download.ts";

const SNIFFED_BYTES = 4096;
const BOM_BYTES = 3;
const CONVERTER_HEAP_MB = 512;
const HTML_TYPES = new Set(["text/html", "application/xhtml+xml"]);
const BINARY_TYPE = /^(?:image\/(?!svg)|audio\/|video\/|font\/|application\/pdf$)/;

/** As a browser does, but with UTF-8 as the default. Only markup may name its own encoding. */
function decode({ bytes, charset, mediaType }: Page): string {
  const maxBytes = /^$|html|xml/.test(mediaType) ? SNIFFED_BYTES : BOM_BYTES;
  return decodeBuffer(bytes, { transportLayerEncodingLabel: charset, defaultEncoding: "utf-8", maxBytes });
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
