import { fileTypeFromBuffer } from "file-type";
import { imageMeta } from "image-meta";
import type { ToolResult } from "../tool.ts";

/** What every provider takes: 5 MB once in base64. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_SIDE_PIXELS = 8000;
/** The types that providers take, each with the sign that a download or a write was not cut short. */
const IS_COMPLETE: Record<string, (bytes: Buffer) => boolean> = {
  "image/png": (bytes) => bytes.includes("49454e44ae426082", "hex"),
  "image/jpeg": (bytes) => bytes.lastIndexOf("ffd9", "hex") > bytes.indexOf("ffda", "hex"),
  "image/gif": (bytes) => bytes.includes("003b", -16, "hex"),
  "image/webp": (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8,
};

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
  const isComplete = type && IS_COMPLETE[type.mime];
  if (!type || !isComplete) return say(`${what}. Use Bash to inspect or convert it.`);

  const sides = sidesOf(head);
  if (!sides || (head.length === size && !isComplete(head)))
    return say(`${what}, and is damaged. Make or fetch it again.`);
  if (size > MAX_IMAGE_BYTES || Math.max(...sides) > MAX_IMAGE_SIDE_PIXELS) {
    const limits = `${MAX_IMAGE_BYTES} bytes and ${MAX_IMAGE_SIDE_PIXELS} pixels a side`;
    return say(`${what}. Images are shown up to ${limits}, so read a smaller copy.`);
  }
  const image = { mediaType: type.mime, bytes: head };
  return { isError: false, text: `${path}, an image of ${sides.join(" by ")} pixels.`, image };
}
