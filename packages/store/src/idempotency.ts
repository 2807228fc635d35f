import type { Database } from "./database.ts";
import { InvalidFieldError } from "./errors.ts";
import { offerAfterCommit } from "./log/log-writer.ts";
import { type Parts, partsOn } from "./parts.ts";
import type { TaskQueue } from "./queue.ts";
import type { Secrets } from "./secrets.ts";

const KEPT_MS = 24 * 3_600_000;

export interface IdempotentRequest {
  id: string;
  requestHash: string;
}

export interface RecordedReply {
  status: number;
  body: string;
}

export class Idempotency {
  readonly #db: Database;
  readonly #secrets: Secrets;
  readonly #queue: TaskQueue;

  constructor(db: Database, secrets: Secrets, queue: TaskQueue) {
    this.#db = db;
    this.#secrets = secrets;
    this.#queue = queue;
  }

  /** The reply that this request got before, if any. */
  find(request: IdempotentRequest): Promise<RecordedReply | null> {
    return findReply(this.#db, request, oldestKept());
  }

  /**
   * The key, the reply and all that `make` writes commit together, so a crash at any point leaves the request
   * either done and recorded, or free to be repeated. A concurrent repeat waits on the key's row.
   */
  async once(
    request: IdempotentRequest,
    make: (makers: Parts) => Promise<RecordedReply>,
  ): Promise<RecordedReply> {
    await this.#db.idempotencyKey.deleteMany({
      where: { createdAt: { lt: oldestKept() } },
    });
    return offerAfterCommit(this.#db, this.#queue, async (tx, writer) => {
      const claimed = await tx.idempotencyKey.createMany({ data: request, skipDuplicates: true });
      const earlier = claimed.count === 0 && (await findReply(tx, request));
      if (earlier) return earlier;
      const made = await make(partsOn(tx, this.#secrets, writer));
      await tx.idempotencyKey.update({ where: { id: request.id }, data: made });
      return made;
    });
  }
}

function oldestKept(): Date {
  return new Date(Date.now() - KEPT_MS);
}

async function findReply(
  db: Database,
  { id, requestHash }: IdempotentRequest,
  since?: Date,
): Promise<RecordedReply | null> {
  const row = await db.idempotencyKey.findUnique({ where: { id, createdAt: { gte: since } } });
  if (!row || row.status === null || row.body === null) return null;
  if (row.requestHash !== requestHash) {
    throw new InvalidFieldError("Idempotency-Key", "was already used with another body. Send a new key");
  }
  return { status: row.status, body: row.body };
}
