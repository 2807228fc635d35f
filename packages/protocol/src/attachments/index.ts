import { z } from "zod";
import { BlobId, GitObjectId, Id, requiredText, Time } from "../primitives.ts";

const MIB = 1024 * 1024;

export const ATTACHMENT_LIMITS = {
  /** Of one upload, be it a file or a patch. */
  uploadBytes: 20 * MIB,
  nameChars: 255,
  filesPerMessage: 10,
  filesPerTask: 100,
  bytesPerTask: 100 * MIB,
  /** What one person or token may have uploaded and not yet used. */
  unusedUploads: 200,
  unusedBytes: 200 * MIB,
  unusedHours: 24,
} as const;

/** What every provider takes: 5 MB once in base64. */
export const IMAGE_LIMITS = { bytes: 3_750_000, sidePixels: 8000 } as const;

/** In a sandbox. It is on the task's disk, outside the workspace and its checkpoints. */
export const ATTACHMENTS_DIR = "/var/nightjar/attachments";

export function inMegabytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}

export const UploadQuery = z.strictObject({
  name: requiredText(ATTACHMENT_LIMITS.nameChars).default("file"),
});
export type UploadQuery = z.infer<typeof UploadQuery>;

const fileFields = {
  id: Id,
  name: z.string(),
  sizeBytes: z.int(),
  /** The media type of an image that models take, going by its content. Null for any other file. */
  imageType: z.string().nullable(),
};

/** A file that waits for the one request that uses it. Only its uploader can use it. */
export const Upload = z.object({ ...fileFields, expiresAt: Time });
export type Upload = z.infer<typeof Upload>;

/** A file that came with a message. It has its upload's id, and lies at `path` in the task's sandbox. */
export const Attachment = z.object({ ...fileFields, blobId: BlobId, path: z.string() });
export type Attachment = z.infer<typeof Attachment>;

export const UploadIds = z
  .array(Id)
  .max(ATTACHMENT_LIMITS.filesPerMessage, `must be at most ${ATTACHMENT_LIMITS.filesPerMessage} files`)
  .refine((ids) => new Set(ids).size === ids.length, "must not name an upload twice");

/** Uncommitted changes: what `git diff --binary COMMIT` prints, where the base branch holds that commit. */
export const PatchRequest = z.strictObject({ uploadId: Id, commit: GitObjectId });
export type PatchRequest = z.infer<typeof PatchRequest>;

export const StartingPatch = z.object({ blobId: BlobId, commit: GitObjectId });
export type StartingPatch = z.infer<typeof StartingPatch>;
