import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";

const run = promisify(execFile);

/** Commands leave folders that their owner cannot enter, and trees too deep for Node's own `rm`. */
export async function removeTree(path: string): Promise<void> {
  if (!existsSync(path)) return;
  const remove = (): Promise<unknown> => run("rm", ["-rf", "--", path]);
  await remove().catch(() => run("chmod", ["-R", "u+rwX", "--", path]).then(remove));
}
