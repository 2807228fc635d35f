import { link, type Message, paragraph, shortened } from "./blocks.ts";

const REPLY_CHARS = 2900;

export function helpText(botName: string): string {
  return [
    `To start a task: @${botName} repo:NAME what to do`,
    "Leave the repo out where the channel has a default. Add mode:plan to approve a plan first, or model:NAME for another model.",
    `To steer or continue a task, mention @${botName} in its thread.`,
  ].join("\n");
}

export function replyMessage(text: string): Message {
  return { text: "A reply that only you can see", blocks: paragraph(shortened(text, REPLY_CHARS)) };
}

export function linkMessage(url: string, minutes: number): Message {
  return {
    text: "Link your Nightjar account first",
    blocks: paragraph(
      "Nothing was done, since Nightjar does not know who you are yet. ",
      link(url, "Link your account"),
      `, then try again.\nThe link works once, for ${minutes} minutes. Do not pass it on.`,
    ),
  };
}
