import type { Attachment } from "@nightjar/protocol";
import { clsx } from "clsx";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { formatBytes } from "../lib/format.ts";
import { useFeed } from "../task/feed-context.ts";
import { FILE_CARD, FileLabel } from "./file-label.tsx";

function SentFile({ attachment: { id, name, sizeBytes, imageType } }: { attachment: Attachment }): ReactNode {
  const url = api.attachments.attachmentUrl(useFeed().taskId, id);
  if (!imageType)
    return (
      <a href={url} download className={clsx(FILE_CARD, "hover:border-edge")}>
        <FileLabel name={name} picture={<Download className="size-4" />} detail={formatBytes(sizeBytes)} />
      </a>
    );
  // Its height is fixed, so that the timeline does not move as it loads.
  return (
    <a href={url} target="_blank" rel="noreferrer" title={name} className="block rounded-lg">
      <img
        src={url}
        alt={name}
        loading="lazy"
        className="h-28 min-w-16 max-w-56 rounded-lg border bg-surface object-cover"
      />
    </a>
  );
}

export function SentFiles({ attachments }: { attachments: Attachment[] }): ReactNode {
  return (
    <ul aria-label="Attached files" className="mt-2 flex flex-wrap items-end gap-2 pr-1.5 pb-1">
      {attachments.map((attachment) => (
        <li key={attachment.id} className="min-w-0 max-w-full">
          <SentFile attachment={attachment} />
        </li>
      ))}
    </ul>
  );
}
