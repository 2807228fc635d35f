import type { Attachment } from "@nightjar/protocol";
import type { Database, Transaction } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import { readEvents, toEvent } from "../log/read.ts";
import type { Tasks } from "../tasks.ts";

/** Those of rewound messages too, which the timeline still shows. */
export async function attachmentsOf(db: Transaction, taskId: string): Promise<Attachment[]> {
  const rows = await db.event.findMany({
    where: { taskId, type: "message.sent", data: { contains: '"attachments":[' } },
  });
  return rows.map(toEvent).flatMap(({ type, data }) => (type === "message.sent" && data.attachments) || []);
}

/** The files that came with a task's messages. */
export class Attachments {
  readonly #db: Database;
  readonly #tasks: Tasks;

  constructor(db: Database, tasks: Tasks) {
    this.#db = db;
    this.#tasks = tasks;
  }

  async read(taskId: string, id: string): Promise<Attachment & { bytes: Buffer }> {
    const attachment = (await attachmentsOf(this.#db, taskId)).find((each) => each.id === id);
    if (!attachment) throw new NotFoundError("attachment", id);
    return { ...attachment, bytes: await this.#tasks.blob(taskId, attachment.blobId) };
  }

  /** False when a checkpoint's own patch has the very same bytes. */
  async isOnlyStartingPatch(taskId: string, blobId: string): Promise<boolean> {
    const [created] = await readEvents(this.#db, taskId, 0, 1);
    if (created?.type !== "task.created" || created.data.patch?.blobId !== blobId) return false;
    const where = { taskId, type: "checkpoint.saved", data: { contains: blobId } };
    return (await this.#db.event.count({ where })) === 0;
  }
}
