import { clipped, HIDDEN_CHARACTER } from "@nightjar/protocol";
import type { types } from "@slack/bolt";

export type Block = types.KnownBlock;
export type Span = string | types.RichTextText | types.RichTextLink;

/**
 * People's and models' words go only into rich text and plain text, in which Slack reads no markup, so that they
 * can neither ping anyone nor disguise a link. `text` is for notifications, is markup, and holds only our own.
 */
export interface Message {
  text: string;
  blocks: Block[];
}

const LABEL_CHARS = 75;
const EVERY_HIDDEN = new RegExp(HIDDEN_CHARACTER, "gu");

export function revealed(text: string): string {
  return text.replaceAll(EVERY_HIDDEN, (hidden) => {
    const hex = (hidden.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return `⟨U+${hex.padStart(4, "0")}⟩`;
  });
}

export function label(text: string): types.PlainTextElement {
  return { type: "plain_text", text: clipped(text, LABEL_CHARS), emoji: false };
}

export function bold(text: string): Span {
  return { type: "text", text, style: { bold: true } };
}

export function code(text: string): Span {
  return { type: "text", text, style: { code: true } };
}

export function link(url: string, text: string): Span {
  return { type: "link", url, text };
}

/** Slack refuses an empty text. */
function elementsOf(spans: Span[]): Exclude<Span, string>[] {
  const elements = spans.map((span) =>
    typeof span === "string" ? { type: "text" as const, text: span } : span,
  );
  return elements.filter(({ text }) => text !== "");
}

function richText(type: "rich_text_section" | "rich_text_preformatted", spans: Span[]): Block[] {
  const elements = elementsOf(spans);
  return elements.length > 0 ? [{ type: "rich_text", elements: [{ type, elements }] }] : [];
}

export function paragraph(...spans: Span[]): Block[] {
  return richText("rich_text_section", spans);
}

export function verbatim(text: string): Block[] {
  return richText("rich_text_preformatted", [text]);
}

export function smallPrint(text: string): Block[] {
  return [{ type: "context", elements: [{ type: "plain_text", text: text.toWellFormed(), emoji: false }] }];
}

export interface Button {
  action: string;
  text: string;
  style?: "primary" | "danger";
  confirm?: types.ConfirmationDialog;
}

export function buttons(targetId: string, all: Button[]): Block[] {
  const elements = all.map(({ action, text, style, confirm }): types.Button => {
    return { type: "button", action_id: action, value: targetId, text: label(text), style, confirm };
  });
  return [{ type: "actions", elements }];
}
