import { inspectFile } from "@nightjar/models";
import { ATTACHMENT_LIMITS, inMegabytes } from "@nightjar/protocol";
import { SlackFailure } from "@nightjar/slack";
import type { SlackApi } from "@nightjar/slack/bolt";
import type { Parts } from "@nightjar/store";
import { ProblemError } from "../problem.ts";

const { filesPerMessage, bytesPerTask } = ATTACHMENT_LIMITS;

type Fetched = Parameters<Parts["uploads"]["create"]>[1];

function refusal(cause: string): ProblemError {
  return new ProblemError(422, `A file could not be attached, so nothing was done. ${cause}`);
}

/** All of a message's files, or a refusal. */
export async function fetchFiles(api: SlackApi, ids: string[]): Promise<Fetched[]> {
  if (ids.length > filesPerMessage) throw refusal(`A message may have ${filesPerMessage} files.`);
  try {
    const files = await Promise.all(ids.map((id) => api.file(id)));
    if (files.reduce((sum, { size }) => sum + size, 0) > bytesPerTask)
      throw refusal(`A task's files may have ${inMegabytes(bytesPerTask)} in all.`);
    const fetching = files.map(async (file) => {
      const bytes = await api.download(file);
      const { kind, mediaType } = await inspectFile(bytes);
      return { name: file.name, bytes, imageType: kind === "image" ? mediaType : null };
    });
    return await Promise.all(fetching);
  } catch (error) {
    throw error instanceof SlackFailure && error.isFinal ? refusal(error.message) : error;
  }
}

/** For the transaction that logs their message, so that a refusal leaves no upload behind. */
export async function upload(
  { uploads }: Parts,
  uploader: string,
  files: Fetched[],
): Promise<{ attachments: string[]; uploader: string }> {
  const attachments: string[] = [];
  for (const file of files) attachments.push((await uploads.create(uploader, file)).id);
  return { attachments, uploader };
}
