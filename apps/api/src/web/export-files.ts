import { hash } from "node:crypto";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { DomUtils, parseDocument } from "htmlparser2";

/** The id in a page's own path, in its payload file's (`ID.txt`) or in its segment files' (`ID/__next…`). */
const PAGE_ID = /(?<=^(?:tasks|repos|best-of|batches)\/)[\w-]{1,64}(?=$|\.txt$|\/)/;
const UNSAFE_PATH = /(^|\/)\.|[\\\0]/;

/** The file of the exported web app that answers a decoded path. A real page wins over the placeholder. */
export async function findExportFile(webDir: string, urlPath: string): Promise<string | null> {
  if (UNSAFE_PATH.test(urlPath)) return null;
  const path = urlPath.replace(/\/$/, "") || "index";
  for (const name of new Set([path, path.replace(PAGE_ID, "_")])) {
    for (const file of [name, `${name}.html`]) {
      if ((await stat(join(webDir, file)).catch(() => null))?.isFile()) return file;
    }
  }
  return null;
}

export function inlineScriptHashes(html: string): string[] {
  const scripts = DomUtils.getElementsByTagName("script", parseDocument(html));
  return scripts
    .filter(({ attribs }) => attribs.src === undefined)
    .map((script) => hash("sha256", DomUtils.textContent(script), "base64"));
}
