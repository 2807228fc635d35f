import {
  ATTACHMENT_LIMITS,
  type Attachment,
  type CreateTaskRequest,
  inMegabytes,
  type StartingPatch,
} from "@nightjar/protocol";
import type { Transaction } from "../database.ts";
import { InvalidFieldError } from "../errors.ts";
import { attachmentsOf } from "./attachments.ts";
import { pathFor } from "./names.ts";

/** The uploads that a request names, and whose they have to be. */
export interface Enclosed extends Pick<CreateTaskRequest, "attachments" | "patch"> {
  uploader?: string;
}

/** The same, as the log has them. */
export interface Enclosures {
  attachments?: Attachment[];
  patch?: StartingPatch;
}

type Row = Omit<Attachment, "path">;

const { bytesPerTask, filesPerTask, unusedHours } = ATTACHMENT_LIMITS;
const NO_UPLOAD = `names no upload of yours. One can be used once, within ${unusedHours} hours: upload the file again`;

function requireRoom(all: Row[]): void {
  if (all.length <= filesPerTask && all.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) <= bytesPerTask)
    return;
  throw new InvalidFieldError(
    "attachments",
    `would take the task past its limit of ${filesPerTask} files and ${inMegabytes(bytesPerTask)}`,
  );
}

/** Moves uploads to the blobs of these tasks, which are all new or else one whose log is locked. */
export async function enclose(
  tx: Transaction,
  taskIds: string[],
  { attachments: attachedIds = [], patch, uploader }: Enclosed,
): Promise<Enclosures> {
  const ids = patch ? [...attachedIds, patch.uploadId] : attachedIds;
  if (ids.length === 0) return {};
  const rows = await tx.$queryRaw<Row[]>`
    WITH taken AS (
      DELETE FROM uploads WHERE id = ANY(${ids}::text[]) AND uploader = ${uploader ?? null} AND "expiresAt" > now()
      RETURNING *
    ), kept AS (
      INSERT INTO blobs ("taskId", id, bytes)
      SELECT task, "blobId", bytes FROM taken, unnest(${taskIds}::text[]) AS task
      ON CONFLICT DO NOTHING
    )
    SELECT id, name, "sizeBytes", "imageType", "blobId" FROM taken`;
  const taken = (id: string, field: string): Row => {
    const row = rows.find((each) => each.id === id);
    if (!row) throw new InvalidFieldError(field, NO_UPLOAD);
    return row;
  };

  const earlier = await attachmentsOf(tx, taskIds[0] ?? "");
  const files = attachedIds.map((id, index) => taken(id, `attachments.${index}`));
  requireRoom([...earlier, ...files]);
  const attachments = files.map((file, index) => ({
    ...file,
    path: pathFor(earlier.length + index + 1, file.name),
  }));
  const enclosures = attachments.length > 0 ? { attachments } : {};
  if (!patch) return enclosures;
  const { blobId, sizeBytes } = taken(patch.uploadId, "patch.uploadId");
  if (sizeBytes === 0)
    throw new InvalidFieldError("patch.uploadId", "is an empty file. With no changes, leave the patch out");
  return { ...enclosures, patch: { blobId, commit: patch.commit } };
}
