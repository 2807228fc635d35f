import type { Transaction } from "../database.ts";

export interface Announcement {
  kind: "approval" | "ending" | "report" | "budget" | "rehearsal";
  /** What was announced under this key is not announced again. */
  key: string;
  teamId: string | null;
  /** The person whom it concerns most, if any. */
  userId: string | null;
  title: string;
  text: string;
  /** The page that it leads to, such as `/inbox`. */
  path: string;
}

export async function announce(_tx: Transaction, _announcement: Announcement): Promise<void> {}

/** Queues an email to someone who may have no account. False when no mail server is set. */
export async function queueEmail(
  _tx: Transaction,
  _email: { to: string; subject: string; text: string },
): Promise<boolean> {
  return false;
}
