import type { Upload } from "@nightjar/protocol";
import { type CreateOptions, newIdempotencyKey, route } from "../http.ts";
import { Group } from "./group.ts";

export class AttachmentsCalls extends Group {
  /** Pass the reply's `id` in the `attachments` of a task or a message, or as a task's `patch.uploadId`. */
  async createUpload(
    name: string,
    content: Blob | Uint8Array | string,
    { idempotencyKey = newIdempotencyKey() }: CreateOptions = {},
  ): Promise<Upload> {
    const body = new Blob([content as Blob], { type: "application/octet-stream" });
    const url = this.http.url("/uploads", { name });
    const response = await this.http.send("POST", url, body, { "idempotency-key": idempotencyKey });
    return this.http.read(response, "json") as Promise<Upload>;
  }

  /** Only one that has not been used. */
  deleteUpload(id: string): Promise<void> {
    return this.http.delete(route`/uploads/${id}`);
  }

  async getAttachment(taskId: string, id: string): Promise<Blob> {
    return this.http.read(await this.http.send("GET", this.attachmentUrl(taskId, id)), "blob");
  }

  attachmentUrl(taskId: string, id: string): string {
    return this.http.url(route`/tasks/${taskId}/attachments/${id}`);
  }
}
