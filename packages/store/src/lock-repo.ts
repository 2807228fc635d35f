import type { Transaction } from "./database.ts";
import { NotFoundError } from "./errors.ts";

/** Changes to what a repo holds go one at a time, so that their checks still hold when they commit. */
export async function lockRepo(tx: Transaction, repoId: string): Promise<void> {
  const locked = await tx.$executeRaw`SELECT 1 FROM repos WHERE id = ${repoId} FOR NO KEY UPDATE`;
  if (locked === 0) throw new NotFoundError("repo", repoId);
}
