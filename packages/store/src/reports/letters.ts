import { clipped, oneLine } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Announcement as AnnouncementRow } from "../../generated/client.ts";
import type { Transaction } from "../database.ts";
import type { Secrets } from "../secrets.ts";
import { TEXT_CHARS, TITLE_CHARS } from "./announce.ts";

function ownerOf(id: string): string {
  return `letter ${id}`;
}

/** Queues an email to someone who may have no account. False when no mail server is set. */
export async function queueLetter(
  tx: Transaction,
  secrets: Secrets,
  { to, subject, text }: { to: string; subject: string; text: string },
): Promise<boolean> {
  if ((await tx.mailServer.count()) === 0) return false;
  const id = newId();
  await tx.announcement.create({
    data: {
      ...{ id, key: id, topic: id, kind: "letter", path: "", addressed: true },
      ...{ title: oneLine(subject, TITLE_CHARS), text: "" },
      sealedText: secrets.seal(clipped(text, TEXT_CHARS), ownerOf(id)),
      notifications: { create: { id: newId(), channel: "letter", recipient: to, dueAt: new Date(0) } },
    },
  });
  return true;
}

export function unsealed(secrets: Secrets, news: AnnouncementRow): AnnouncementRow {
  return news.sealedText ? { ...news, text: secrets.open(news.sealedText, ownerOf(news.id)) } : news;
}
