import type { Basics } from "../basics.ts";

export type AttachmentsParts = Record<never, never>;

export function attachmentsParts(_basics: Basics): AttachmentsParts {
  return {};
}
