import { randomBytes } from "node:crypto";
import { hashPassword } from "@nightjar/api/passwords";
import { openStore } from "@nightjar/store";
import { pino } from "pino";
import { openExistingDatabase } from "./data-folder.ts";
import { findSecretKey } from "./secret-key.ts";
import type { Settings } from "./settings.ts";
import { tell } from "./terminal.ts";

/** The password is made here: one given as an argument would stay in the shell's history. */
export async function resetPassword(email: string, settings: Settings, signal: AbortSignal): Promise<void> {
  await using database = await openExistingDatabase(settings, signal);
  const secretKey = await findSecretKey(settings, database.url);
  const store = await openStore({
    ...settings,
    databaseUrl: database.url,
    secretKey,
    logger: pino({ level: "silent" }),
  });
  try {
    const password = randomBytes(15).toString("base64url");
    if (!(await store.accounts.replacePassword(email.trim(), await hashPassword(password)))) {
      const admins = await store.accounts.adminEmails();
      const advice =
        admins.length > 0
          ? `Admins: ${admins.join(", ")}.`
          : "Start Nightjar, and open the link that it prints.";
      throw new Error(`No account has the email ${JSON.stringify(email)}. ${advice}`);
    }
    tell("The account's sessions have ended. Its new password:");
    process.stdout.write(`${password}\n`);
  } finally {
    await store.close();
  }
}
