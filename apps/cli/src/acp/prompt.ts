import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { type ContentBlock, RequestError } from "@agentclientprotocol/sdk";
import { ATTACHMENT_LIMITS } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { nameForAgent } from "./paths.ts";

interface Part {
  text: string;
  file?: { name: string; bytes: Buffer<ArrayBuffer> };
}

function fileName(uri: string | null | undefined): string {
  const url = URL.parse(uri ?? "");
  const path = url?.pathname.startsWith("/") ? percentDecode(url.pathname) : "";
  return posix.basename(path).slice(-ATTACHMENT_LIMITS.nameChars);
}

function partOf(block: ContentBlock, root: string): Part {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "resource_link":
      return { text: ` ${nameForAgent(root, block.uri)} ` };
    case "image": {
      const name = `image.${/^image\/(\w+)/.exec(block.mimeType)?.[1] ?? "bin"}`;
      return { text: "", file: { name, bytes: Buffer.from(block.data, "base64") } };
    }
    case "resource": {
      const { resource } = block;
      const bytes = "text" in resource ? Buffer.from(resource.text) : Buffer.from(resource.blob, "base64");
      const name = fileName(resource.uri) || "context.txt";
      const text = ` ${nameForAgent(root, resource.uri)} `;
      // An empty file has nothing to add to its name.
      if (bytes.length === 0) return { text };
      return { text: `${text}(the editor's copy is attached as ${name}) `, file: { name, bytes } };
    }
    default:
      throw RequestError.invalidParams(undefined, `Nightjar takes no ${block.type} in a prompt.`);
  }
}

/** Uploads a prompt's images and files, and gives the message that names them. */
export async function toMessage(
  client: NightjarClient,
  blocks: ContentBlock[],
  root: string,
): Promise<{ text: string; attachments?: string[] }> {
  const parts = blocks.map((block) => partOf(block, root));
  const files = parts.flatMap(({ file }) => file ?? []);
  const text = parts
    .map((part) => part.text)
    .join("")
    .trim();
  const { filesPerMessage, uploadBytes } = ATTACHMENT_LIMITS;
  const tooLarge = files.find(({ bytes }) => bytes.length > uploadBytes);
  if (tooLarge)
    throw RequestError.invalidParams(undefined, `${tooLarge.name} is over ${uploadBytes / 2 ** 20} MiB.`);
  if (files.length > filesPerMessage)
    throw RequestError.invalidParams(undefined, `A prompt can hold at most ${filesPerMessage} files.`);
  if (files.length === 0) {
    if (text === "") throw RequestError.invalidParams(undefined, "The prompt is empty.");
    return { text };
  }
  const uploads = await Promise.all(
    files.map(({ name, bytes }) => client.attachments.createUpload(name, bytes)),
  );
  return { text: text || "See what is attached.", attachments: uploads.map(({ id }) => id) };
}
