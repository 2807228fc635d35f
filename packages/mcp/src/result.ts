import { z } from "zod";

const Resource = z.object({ uri: z.string(), text: z.string().optional() });
const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), data: z.string() }),
  z.object({ type: z.literal("resource"), resource: Resource }),
  z.object({ type: z.literal("resource_link"), uri: z.string(), name: z.string().optional() }),
]);

export const CallReply = z.object({
  content: z.array(z.unknown()).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export interface McpResult {
  isError: boolean;
  text: string;
  /** Unchecked: a server can send anything as one. */
  images: Buffer[];
}

function textOf(block: z.infer<typeof Block> | undefined): string[] {
  switch (block?.type) {
    case "text":
      return [block.text];
    case "image":
      return [];
    case "resource":
      return [`Resource ${block.resource.uri}\n${block.resource.text ?? "[Binary content, left out.]"}`];
    case "resource_link":
      return [`Link to the resource ${block.uri} ${block.name ?? ""}`.trim()];
    case undefined:
      return ["[Content that is neither text nor an image, left out.]"];
  }
}

export function readResult({ content, structuredContent, isError }: z.infer<typeof CallReply>): McpResult {
  const blocks = (content ?? []).map((block) => Block.safeParse(block).data);
  const texts = blocks.flatMap(textOf);
  // A server that has both is meant to say the same in each.
  if (structuredContent && !blocks.some((block) => block?.type === "text"))
    texts.push(JSON.stringify(structuredContent));
  return {
    isError: isError === true,
    text: texts.join("\n"),
    images: blocks.flatMap((block) => (block?.type === "image" ? [Buffer.from(block.data, "base64")] : [])),
  };
}
