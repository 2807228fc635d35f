import type { Basics } from "../basics.ts";
import { Attachments } from "./attachments.ts";
import { Uploads } from "./uploads.ts";

export interface AttachmentsParts {
  uploads: Uploads;
  attachments: Attachments;
}

export function attachmentsParts({ db, tasks }: Basics): AttachmentsParts {
  return { uploads: new Uploads(db), attachments: new Attachments(db, tasks) };
}
