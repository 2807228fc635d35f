import { clipped } from "@nightjar/protocol";
import { link, type Message, paragraph, smallPrint } from "./blocks.ts";
import type { Unread } from "./incoming.ts";

const REPLY_CHARS = 2900;

export function helpText(botName: string): string {
  return [
    `To start a task: @${botName} repo:NAME what to do`,
    "Leave the repo out where the channel has a default. Add mode:plan to approve a plan first, or model:NAME for another model.",
    `To steer or continue a task, mention @${botName} in its thread.`,
  ].join("\n");
}

export function unreadText(kind: Unread["kind"], botName: string): string {
  return kind === "edit"
    ? "Edits are not read, so this one changed nothing. Send a new message."
    : `The agent reads a reply only if it mentions @${botName}. If yours was for the agent, send it again with that.`;
}

export function replyMessage(text: string): Message {
  return { text: "A reply that only you can see", blocks: paragraph(clipped(text, REPLY_CHARS)) };
}

/** For a message that Slack will not take. The first block of each says what it is, and links to the task. */
export function headlineOf({ text, blocks }: Message): Message {
  return {
    text,
    blocks: [...blocks.slice(0, 1), ...smallPrint("Slack would not show the rest. Open the task to see it.")],
  };
}

export function linkMessage(url: string, minutes: number): Message {
  return {
    text: "Link your Nightjar account first",
    blocks: paragraph(
      "Nightjar can do nothing for you until it knows who you are. ",
      link(url, "Link your account"),
      `, then ask for what you need.\nThe link works once, for ${minutes} minutes. Do not pass it on.`,
    ),
  };
}
