import { clsx } from "clsx";
import { CircleAlert, FileText, Image, Paperclip, X } from "lucide-react";
import { type ClipboardEvent, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { formatBytes } from "../lib/format.ts";
import { Button, Spinner } from "../ui/button.tsx";
import { FILE_CARD, FileLabel } from "./file-label.tsx";
import type { Attachments, PickedFile } from "./use-attachments.ts";

interface Props {
  attachments: Attachments;
}

/** A spreadsheet or a word processor copies a picture of the selection along with its text. */
export function pasteInto({ add }: Attachments): (event: ClipboardEvent) => void {
  return (event) => {
    const { files, types } = event.clipboardData;
    if (files.length === 0 || (types.includes("text/html") && types.includes("text/plain"))) return;
    event.preventDefault();
    add([...files]);
  };
}

export function AttachButton({ attachments, label }: Props & { label?: string }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button
        variant={label ? "plain" : "quiet"}
        icon={Paperclip}
        aria-label={label ? undefined : "Attach files"}
        onClick={() => input.current?.click()}
      >
        {label}
      </Button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          attachments.add([...(target.files ?? [])]);
          // Or choosing the same file again would not count as a change.
          target.value = "";
        }}
      />
    </>
  );
}

/** The whole window takes a drop: after a near miss the browser would leave the page to show the file. */
export function DropTarget({ attachments }: Props): ReactNode {
  const [isOver, setIsOver] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    const { type, dataTransfer, relatedTarget } = event;
    if (!dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setIsOver(type === "dragover" || (type === "dragleave" && relatedTarget !== null));
    if (type === "drop") attachments.add([...dataTransfer.files]);
  });
  useEffect(() => {
    const leaving = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      window.addEventListener(type, (event) => onDrag(event), { signal: leaving.signal });
    return () => leaving.abort();
  }, []);
  if (!isOver) return null;
  return (
    <div className="pointer-events-none fixed inset-2 z-50 m-0 grid place-items-center rounded-2xl border-2 border-accent border-dashed bg-page/85">
      <p className="flex items-center gap-2 rounded-xl bg-accent px-4 py-2.5 font-medium text-base text-on-accent">
        <Paperclip className="size-5" />
        Drop files to attach them
      </p>
    </div>
  );
}

function pictureOf({ previewUrl, upload, error }: PickedFile): ReactNode {
  if (previewUrl) return <img src={previewUrl} alt="" className="size-9 object-cover" />;
  if (error) return <CircleAlert className="size-4 text-bad" />;
  if (!upload) return <Spinner />;
  return upload.imageType ? <Image className="size-4" /> : <FileText className="size-4" />;
}

export function PickedFiles({ attachments: { files, remove } }: Props): ReactNode {
  if (files.length === 0) return null;
  // A file that failed holds the message back, so it must not be scrolled out of sight.
  const failedFirst = files.toSorted((a, b) => Number(!a.error) - Number(!b.error));
  return (
    <ul aria-label="Files to attach" className="flex max-h-48 flex-wrap gap-2 overflow-y-auto">
      {failedFirst.map((file) => (
        <li key={file.key} className={clsx(FILE_CARD, file.error && "border-bad/40")}>
          <FileLabel
            name={file.name}
            picture={pictureOf(file)}
            detail={file.error ?? (file.upload ? formatBytes(file.sizeBytes) : "Uploading…")}
            isBad={file.error !== undefined}
          />
          <Button variant="quiet" icon={X} aria-label={`Remove ${file.name}`} onClick={() => remove(file)} />
        </li>
      ))}
    </ul>
  );
}
