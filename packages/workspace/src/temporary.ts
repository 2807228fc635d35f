import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";

/** Lends a folder that only this user can enter. */
export async function withTemporaryFolder<Result>(
  parent: string,
  use: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = await mkdtemp(join(parent, "nightjar-"));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
