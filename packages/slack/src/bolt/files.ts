import { ATTACHMENT_LIMITS, inMegabytes } from "@nightjar/protocol";
import type { webApi } from "@slack/bolt";
import { z } from "zod";
import { SlackFailure } from "../failure.ts";

/** Within the time for which a job is held. */
const DOWNLOAD_TIMEOUT_MS = 25_000;
const { uploadBytes, nameChars } = ATTACHMENT_LIMITS;

export const FileInfo = z.object({
  file: z.object({
    name: z
      .string()
      .nullish()
      .transform((name) => (name || "file").slice(-nameChars).toWellFormed()),
    size: z.number().default(0),
    mimetype: z.string().optional(),
    url_private_download: z.url().optional(),
  }),
});
export type SlackFile = z.infer<typeof FileInfo>["file"];

/** A file that is kept elsewhere, such as in Google Drive, has that place's address, which must not get the token. */
function isSlacks(url: URL, api: URL): boolean {
  return url.protocol === api.protocol && `.${url.host}`.endsWith(`.${api.host}`);
}

export async function download(
  { name, size, mimetype, url_private_download: url }: SlackFile,
  { slackApiUrl, token }: Pick<webApi.WebClient, "slackApiUrl" | "token">,
): Promise<Buffer> {
  const refusal = (fault: string): SlackFailure => new SlackFailure(`${name} ${fault}.`, { isFinal: true });
  const tooLarge = refusal(`is over the limit of ${inMegabytes(uploadBytes)}`);
  if (!url || !isSlacks(new URL(url), new URL(slackApiUrl))) throw refusal("is not a file that Slack keeps");
  if (size > uploadBytes) throw tooLarge;
  const ending = new AbortController();
  try {
    const { ok, status, headers, body } = await fetch(url, {
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.any([ending.signal, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]),
    });
    if (status === 429 || status >= 500) throw new SlackFailure(`Slack answered with HTTP status ${status}.`);
    // Slack answers a token that may not read the file with its sign-in page.
    const isSignIn = headers.get("content-type")?.startsWith("text/html") && mimetype !== "text/html";
    if (!ok || isSignIn) throw refusal("was not handed over by Slack");
    const chunks: Uint8Array[] = [];
    let sizeBytes = 0;
    for await (const chunk of body ?? []) {
      sizeBytes += chunk.length;
      if (sizeBytes > uploadBytes) throw tooLarge;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw error instanceof SlackFailure ? error : new SlackFailure("A file could not be fetched from Slack.");
  } finally {
    ending.abort();
  }
}
