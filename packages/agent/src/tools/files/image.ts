import { inspectFile } from "@nightjar/models";
import { IMAGE_LIMITS } from "@nightjar/protocol";
import type { ToolResult } from "../tool.ts";

const WHY_NOT_SHOWN = {
  other: ". Use Bash to inspect or convert it.",
  damaged: ", and is damaged. Make or fetch it again.",
  tooLarge: `. Images are shown up to ${IMAGE_LIMITS.bytes} bytes and ${IMAGE_LIMITS.sidePixels} pixels a side, so read a smaller copy.`,
};

export async function viewBinary(path: string, size: number, head: Buffer): Promise<ToolResult> {
  const file = await inspectFile(head, size);
  if (file.kind === "image") {
    const image = { mediaType: file.mediaType, bytes: head };
    return { isError: false, text: `${path}, an image of ${file.sides.join(" by ")} pixels.`, image };
  }
  const what = `${path} is a binary file (${file.mediaType ? `${file.mediaType}, ` : ""}${size} bytes)`;
  return { isError: false, text: what + WHY_NOT_SHOWN[file.kind] };
}
