import { hash } from "node:crypto";
import { ATTACHMENT_LIMITS, inMegabytes, type Upload } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import { type Database, databaseTime } from "../database.ts";
import { ConflictError, NotFoundError } from "../errors.ts";
import { shownName } from "./names.ts";

const HOUR_MS = 3_600_000;
const { unusedBytes, unusedHours, unusedUploads } = ATTACHMENT_LIMITS;
const TOO_MUCH_UNUSED =
  `You may have ${unusedUploads} unused uploads, of ${inMegabytes(unusedBytes)} in all. ` +
  `Use or delete some, or wait: each expires after ${unusedHours} hours.`;

interface NewUpload extends Pick<Upload, "name" | "imageType"> {
  bytes: Uint8Array;
}

/** Files that wait for a prompt or a message. Each is known only to its `uploader`. */
export class Uploads {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  create(uploader: string, { name, imageType, bytes }: NewUpload): Promise<Upload> {
    const file = { id: newId(), name: shownName(name), sizeBytes: bytes.length, imageType };
    const content = { blobId: hash("sha256", bytes), bytes: bytes as Uint8Array<ArrayBuffer> };
    return this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`uploads of ${uploader}`}, 0))`;
      const now = await databaseTime(tx);
      const { _count: count, _sum: sum } = await tx.upload.aggregate({
        where: { uploader, expiresAt: { gt: now } },
        _count: true,
        _sum: { sizeBytes: true },
      });
      if (count >= unusedUploads || (sum.sizeBytes ?? 0) + file.sizeBytes > unusedBytes)
        throw new ConflictError(TOO_MUCH_UNUSED);
      const expiresAt = new Date(now.getTime() + unusedHours * HOUR_MS);
      await tx.upload.createMany({ data: { ...file, ...content, uploader, expiresAt } });
      return { ...file, expiresAt: expiresAt.toISOString() };
    });
  }

  async remove(uploader: string, id: string): Promise<void> {
    const { count } = await this.#db.upload.deleteMany({ where: { id, uploader } });
    if (count === 0) throw new NotFoundError("upload", id);
  }

  async deleteExpired(): Promise<void> {
    await this.#db.$executeRaw`DELETE FROM uploads WHERE "expiresAt" <= now()`;
  }
}
