import { clipped, type NotificationKind, oneLine } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Transaction } from "../database.ts";

export const TITLE_CHARS = 200;
export const TEXT_CHARS = 4000;

export interface Announcement {
  kind: NotificationKind;
  /** What was announced under this key is not announced again. */
  key: string;
  teamId: string | null;
  /** The person whom it concerns most, if any. */
  userId: string | null;
  title: string;
  text: string;
  /** The page that it leads to, such as `/inbox`. */
  path: string;
  /** Of several with one topic, a digest holds only the latest. By default it is the key. */
  topic?: string;
  /** What must still hold when it is sent: a pending approval, a task's status, or that a batch has ended. */
  condition?:
    | { approvalId: string }
    | { taskId: string; taskStatus: string; taskSeq: number }
    | { batchId: string };
}

export async function announce(tx: Transaction, { condition, ...announcement }: Announcement): Promise<void> {
  const { key, topic = key, title, text } = announcement;
  const words = { title: oneLine(title, TITLE_CHARS), text: clipped(text, TEXT_CHARS) };
  await tx.announcement.createMany({
    data: { ...announcement, ...condition, ...words, topic, id: newId() },
    skipDuplicates: true,
  });
}

/** Takes a key, and tells nobody. */
export async function passOver(tx: Transaction, key: string): Promise<void> {
  await tx.announcement.createMany({
    data: { id: newId(), key, topic: key, kind: "report", title: "", text: "", path: "", addressed: true },
    skipDuplicates: true,
  });
}
