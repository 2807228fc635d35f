import { createHmac } from "node:crypto";
import { toBlob } from "@nightjar/agent";
import type { RunRecord } from "@nightjar/proof";
import type { EventData, Subject } from "@nightjar/protocol";
import type { RunContext } from "../context.ts";

/** A run that met a refusal, a limit or a fault may well go otherwise for the next task. */
function isWorthSharing({ run }: RunRecord): boolean {
  return run.outcome === "passed" || (run.outcome === "failed" && run.blockedHosts.length === 0);
}

/** Runs that need not be made again: this turn's from the log, and any task's on the same base. */
export class RunRecords {
  readonly #run: RunContext;

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** Keyed, since it covers secrets and is stored in the clear. */
  keyFor(what: unknown): string {
    const { disks, journal, repo, secrets, settings } = this.#run;
    const { base, hidden } = journal.work;
    const environment = [repo.environmentHash, disks.driver.name, secrets, base?.settingsCommit, hidden];
    return createHmac("sha256", settings.secretKey)
      .update(JSON.stringify([environment, what]))
      .digest("base64url");
  }

  async find(key: string, on: Subject): Promise<RunRecord | null> {
    const { journal, lease, repo, store, task } = this.#run;
    const blobId = journal.proof.records.get(key);
    if (!blobId && on !== "base") return null;
    const stored = await lease.withRetries<Buffer | string | null>(() =>
      blobId ? store.tasks.blob(task.id, blobId) : store.proofs.baseRun(repo.id, key),
    );
    if (stored === null) return null;
    const record: RunRecord = JSON.parse(stored.toString());
    return { ...record, run: { ...record.run, on, cached: true } };
  }

  /** With `finished`, in the same append. The record has to be masked already. */
  async save(key: string, record: RunRecord, finished: EventData<"check.finished">): Promise<void> {
    const { journal, lease, repo, store } = this.#run;
    const text = JSON.stringify(record);
    const blob = toBlob(Buffer.from(text));
    await journal.append(
      [{ type: "check.finished", data: { ...finished, record: { key, blobId: blob.id } } }],
      [blob],
    );
    if (record.run.on === "base" && isWorthSharing(record))
      await lease.withRetries(() => store.proofs.saveBaseRun(repo.id, key, text));
  }
}
