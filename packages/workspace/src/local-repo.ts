import { stat } from "node:fs/promises";
import { ISOLATED_ENV } from "./git.ts";

/**
 * The command that runs git inside a repo registered by path. That repo's hooks and programs get an empty
 * environment and, under root, only their owner's rights, so what they write also stays the owner's.
 */
export async function asOwnerOf(path: string): Promise<string[]> {
  const { uid, gid } = await stat(path);
  const changeUser =
    process.getuid?.() === 0 && uid !== 0
      ? ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups"]
      : [];
  const env = Object.entries({ ...ISOLATED_ENV, PATH: process.env.PATH ?? "/usr/bin:/bin" });
  return [...changeUser, "env", "-i", ...env.map(([name, value]) => `${name}=${value}`)];
}

export const OTHER_OWNER_ADVICE =
  "The repo belongs to another user. Run Nightjar as that user, or register the repo by its URL.";
