import { IMAGE_LIMITS } from "@nightjar/protocol";
import { fileTypeFromBuffer } from "file-type";
import { imageMeta } from "image-meta";

type Inspection =
  | { kind: "image"; mediaType: string; sides: [number, number] }
  | { kind: "damaged" | "tooLarge" | "other"; mediaType: string | undefined };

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

/**
 * Whether a file of `size` bytes that starts with `head` can be shown to a model. Goes by content and never by
 * name, since a provider refuses every request that holds a false image.
 */
export async function inspectFile(head: Buffer, size = head.length): Promise<Inspection> {
  const mediaType = (await fileTypeFromBuffer(head).catch(() => undefined))?.mime;
  const isComplete = mediaType && IS_COMPLETE[mediaType];
  if (!isComplete) return { kind: "other", mediaType };
  const sides = sidesOf(head);
  if (!sides || (head.length === size && !isComplete(head))) return { kind: "damaged", mediaType };
  if (size > IMAGE_LIMITS.bytes || Math.max(...sides) > IMAGE_LIMITS.sidePixels)
    return { kind: "tooLarge", mediaType };
  return { kind: "image", mediaType, sides };
}
