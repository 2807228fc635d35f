import { fileTypeFromBuffer } from "file-type";
import { imageMeta } from "image-meta";
import type { ToolResult } from "../tool.ts";

/** What every provider takes: 5 MB once in base64. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_SIDE_PIXELS = 8000;
const VIEWABLE = new Set(["image/png", "image/jpeg", "image/gif", "image/webp"]);

function sidesOf(bytes: Buffer): [number, number] | null {
  try {
    const { width, height } = imageMeta(bytes);
    return width && height ? [width, height] : null;
  } catch {
    return null;
  }
}

/** Goes by content and never by name, since a provider refuses every request that holds a false image. */
export async function viewBinary(path: string, size: number, head: Buffer): Promise<ToolResult> {
  const type = await fileTypeFromBuffer(head).catch(() => undefined);
  const what = `${path} is a binary file (${type ? `${type.mime}, ` : ""}${size} bytes)`;
  const say = (text: string): ToolResult => ({ isError: false, text });
  if (!type || !VIEWABLE.has(type.mime)) return say(`${what}. Use Bash to inspect or convert it.`);

  const sides = sidesOf(head);
  if (!sides) return say(`${what}, and is damaged.`);
  if (size > MAX_IMAGE_BYTES || Math.max(...sides) > MAX_IMAGE_SIDE_PIXELS) {
    const limits = `${MAX_IMAGE_BYTES} bytes and ${MAX_IMAGE_SIDE_PIXELS} pixels a side`;
    return say(`${what}. Images are shown up to ${limits}, so read a smaller copy.`);
  }
  const image = { mediaType: type.mime, bytes: head };
  return { isError: false, text: `${path}, an image of ${sides.join(" by ")} pixels.`, image };
}
