import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { USER_FOLDERS } from "../settings.ts";
import { messageOf } from "../terminal.ts";

export const LOGINS_FILE: string = join(USER_FOLDERS.config, "logins.json");

const Logins = z.object({
  /** The server of the latest login. */
  current: z.string().nullable(),
  /** By each server's origin. */
  tokens: z.record(z.string(), z.string()),
});
export type Logins = z.infer<typeof Logins>;

export async function readLogins(): Promise<Logins> {
  try {
    return Logins.parse(JSON.parse(await readFile(LOGINS_FILE, "utf8")));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return { current: null, tokens: {} };
    // A parser's message can quote the file, and so a token.
    throw new Error(code ? messageOf(error) : `${LOGINS_FILE} is damaged. Remove it, and log in again.`);
  }
}

export async function saveLogins(logins: Logins): Promise<void> {
  const draft = `${LOGINS_FILE}.${randomUUID()}`;
  await mkdir(dirname(LOGINS_FILE), { recursive: true, mode: 0o700 });
  await writeFile(draft, `${JSON.stringify(logins, null, 2)}\n`, { mode: 0o600, flush: true });
  await rename(draft, LOGINS_FILE);
}
