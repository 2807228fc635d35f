import { ATTACHMENT_LIMITS, inMegabytes, Upload } from "@nightjar/protocol";
import { newIdempotencyKey } from "@nightjar/sdk";
import { useEffect, useRef, useState } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import { useDraft } from "../lib/draft.ts";
import { errorBeyondFields } from "../lib/field-errors.ts";
import { smallerCopy } from "./smaller-copy.ts";

const { filesPerMessage, uploadBytes } = ATTACHMENT_LIMITS;

/** With neither an upload nor an error, it is on its way. */
export interface PickedFile {
  key: string;
  name: string;
  sizeBytes: number;
  upload?: Upload;
  previewUrl?: string;
  error?: string;
}

export interface Attachments {
  files: PickedFile[];
  /** For the request. Undefined with no files. */
  ids: string[] | undefined;
  /** False while a file is on its way or has failed: the message would go without it. */
  isReady: boolean;
  add(files: File[]): void;
  remove(file: PickedFile): void;
  /** Of those that a request has used. Gives those that were picked meanwhile, which stay. */
  clear(used: string[] | undefined): PickedFile[];
}

function restored(saved: string): PickedFile[] {
  try {
    return Upload.array()
      .parse(JSON.parse(saved))
      .filter(({ expiresAt }) => Date.parse(expiresAt) > Date.now())
      .map((upload) => ({ key: upload.id, name: upload.name, sizeBytes: upload.sizeBytes, upload }));
  } catch {
    return [];
  }
}

async function send(file: File): Promise<Partial<PickedFile>> {
  if (file.size > uploadBytes) return { error: `Over the limit of ${inMegabytes(uploadBytes)}.` };
  // A folder passes for a file until it is read.
  const bytes = await file.arrayBuffer().catch(() => null);
  if (!bytes) return { error: "It cannot be read. For a folder, attach an archive." };
  try {
    const upload = await api.attachments.createUpload(file.name, new Uint8Array(bytes));
    // The service's type, since a blob that called itself SVG would be a page of this origin.
    const image = upload.imageType && new Blob([bytes], { type: upload.imageType });
    return { upload, previewUrl: image ? URL.createObjectURL(image) : undefined };
  } catch (error) {
    return { error: errorBeyondFields(error as Error, []) };
  }
}

function forgetPreview({ previewUrl }: Partial<PickedFile>): void {
  if (previewUrl) URL.revokeObjectURL(previewUrl);
}

function discard(file: Partial<PickedFile>): void {
  forgetPreview(file);
  // One that cannot be deleted expires.
  if (file.upload) api.attachments.deleteUpload(file.upload.id).catch(() => {});
}

/** The files of a message that is being written. Each is uploaded at once and, like the text, survives a reload. */
export function useAttachments(draftName: string): Attachments {
  const draft = useDraft(`${draftName}.files`);
  const [files, setFiles] = useState(() => restored(draft.text));
  const latest = useRef(files);
  useEffect(() => () => latest.current.forEach(forgetPreview), []);

  function change(next: PickedFile[]): void {
    latest.current = next;
    setFiles(next);
    const uploads = next.flatMap(({ upload }) => upload ?? []);
    draft.setText(uploads.length > 0 ? JSON.stringify(uploads) : "");
  }

  async function addOne(file: File): Promise<void> {
    if (latest.current.length >= filesPerMessage) {
      toast.error(`A message takes ${filesPerMessage} files at most.`, { id: "too-many-files" });
      return;
    }
    const key = newIdempotencyKey();
    change([...latest.current, { key, name: file.name, sizeBytes: file.size }]);
    // A canvas can fail, as on a phone that is short of memory. The file itself is attached all the same.
    const [outcome, copy] = await Promise.all([send(file), smallerCopy(file).catch(() => null)]);
    if (!latest.current.some((each) => each.key === key)) return discard(outcome);
    change(latest.current.map((each) => (each.key === key ? { ...each, ...outcome } : each)));
    if (copy) await addOne(copy);
  }

  const ids = files.flatMap(({ upload }) => upload?.id ?? []);
  return {
    files,
    ids: ids.length > 0 ? ids : undefined,
    isReady: ids.length === files.length,
    add(picked: File[]): void {
      for (const file of picked) void addOne(file);
    },
    remove(file: PickedFile): void {
      change(latest.current.filter(({ key }) => key !== file.key));
      discard(file);
    },
    clear(used: string[] = []): PickedFile[] {
      const isUsed = ({ upload }: PickedFile): boolean => upload !== undefined && used.includes(upload.id);
      latest.current.filter(isUsed).forEach(forgetPreview);
      change(latest.current.filter((file) => !isUsed(file)));
      return latest.current;
    },
  };
}
