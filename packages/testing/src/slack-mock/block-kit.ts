import { z } from "zod";

/** Slack documents no size for a whole message, and refuses one at about this. */
const MESSAGE_CHARS = 12_000;

function plain(maxChars: number): z.ZodType<{ text: string }> {
  return z.strictObject({
    type: z.literal("plain_text"),
    text: z.string().min(1).max(maxChars),
    emoji: z.boolean().optional(),
  });
}

const Identifier = z.string().min(1).max(255);
const Span = z.strictObject({
  type: z.enum(["text", "link"]),
  text: z.string().min(1),
  url: z.url().optional(),
  style: z.record(z.string(), z.boolean()).optional(),
});
const Button = z.strictObject({
  ...{ type: z.literal("button"), action_id: Identifier, text: plain(75), value: z.string().max(2000) },
  style: z.enum(["primary", "danger"]).optional(),
  confirm: z
    .strictObject({ title: plain(100), text: plain(300), confirm: plain(30), deny: plain(30) })
    .optional(),
});
const Field = z.union([
  z.strictObject({
    type: z.literal("plain_text_input"),
    action_id: Identifier,
    max_length: z.int().max(3000),
  }),
  z.strictObject({
    type: z.enum(["radio_buttons", "checkboxes"]),
    action_id: Identifier,
    options: z
      .array(z.strictObject({ text: plain(75), value: z.string().max(150) }))
      .min(1)
      .max(10),
  }),
]);

const blockId = { block_id: Identifier.optional() };
const Block = z.discriminatedUnion("type", [
  z.strictObject({
    ...{ ...blockId, type: z.literal("rich_text") },
    elements: z.array(
      z.strictObject({
        type: z.enum(["rich_text_section", "rich_text_preformatted"]),
        elements: z.array(Span).min(1),
      }),
    ),
  }),
  z.strictObject({ ...blockId, type: z.literal("context"), elements: z.array(plain(3000)).min(1).max(10) }),
  z.strictObject({ ...blockId, type: z.literal("actions"), elements: z.array(Button).min(1).max(25) }),
  z.strictObject({
    ...blockId,
    type: z.literal("input"),
    label: plain(2000),
    optional: z.boolean(),
    element: Field,
  }),
]);
export type Block = z.infer<typeof Block>;

/** All that a reader would see, a line for each block. */
export function wordsIn(blocks: Block[]): string {
  const lines = blocks.map((block) => {
    if (block.type === "input") return block.label.text;
    if (block.type === "actions") return block.elements.map(({ text }) => `[${text.text}]`).join(" ");
    const spans =
      block.type === "context" ? block.elements : block.elements.flatMap(({ elements }) => elements);
    return spans.map(({ text }) => text).join("");
  });
  return lines.join("\n");
}

export function linksIn(blocks: Block[]): string[] {
  return blocks
    .flatMap((block) => (block.type === "rich_text" ? block.elements : []))
    .flatMap(({ elements }) => elements.flatMap(({ url }) => url ?? []));
}

/** Block Kit with its limits, less every element in which Slack reads markup or pings someone. */
export const Blocks = z
  .array(Block)
  .min(1)
  .max(50)
  .refine((blocks) => wordsIn(blocks).length <= MESSAGE_CHARS, "is too long");
