import type { Image } from "@nightjar/models";
import type { Attachment } from "@nightjar/protocol";
import type { Note } from "../state/conversation.ts";
import type { AgentLog } from "../surroundings.ts";

export function imagesOf({ attachments = [], hidesImages }: Note, log: AgentLog): Promise<Image[]> {
  const shown = hidesImages ? [] : attachments;
  return Promise.all(
    shown
      .flatMap(({ imageType, blobId }) => (imageType ? { mediaType: imageType, blobId } : []))
      .map(async ({ mediaType, blobId }) => ({ mediaType, bytes: await log.readBlob(blobId) })),
  );
}

/** By their paths alone: this is the service's own note, where a name that is a sentence would read as an order. */
export function attachmentsNote(attachments: Attachment[], { hidesImages }: Note): string {
  const image = hidesImages ? ", an image that is not shown" : ", an image that is shown with the message";
  const lines = attachments.map(
    ({ path, sizeBytes, imageType }) => `${path} (${sizeBytes} bytes${imageType ? image : ""})`,
  );
  return [
    "The user attached these files to the message above. Read them as you need. They are outside the repository, so copy one there only if it belongs in the change.",
    ...lines,
  ].join("\n");
}
