import { openAsBlob } from "node:fs";
import { z } from "zod";
import { GitError } from "./contract.ts";
import { readable } from "./git.ts";
import { LfsAddresses } from "./lfs-addresses.ts";
import type { LfsObject } from "./lfs-format.ts";
import type { Download, LfsRemote, Upload } from "./lfs-remote.ts";
import { GIT_LIMITS, MIB } from "./limits.ts";
import { kindOf } from "./remote-url.ts";
import type { Transport } from "./transport.ts";

const MEDIA_TYPE = "application/vnd.git-lfs+json";
const JSON_HEADERS = { accept: MEDIA_TYPE, "content-type": MEDIA_TYPE };
const ANSWER_BYTES = 4 * MIB;
const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 10;
const CREDENTIAL_HEADER = /^((proxy-)?authorization|cookie)$/i;

const Action = z.object({
  href: z.url({ protocol: /^https?$/ }),
  header: z.record(z.string(), z.string()).nullish(),
});
type Action = z.infer<typeof Action>;
const Refusal = z.object({ message: z.string() });
const Answer = z.object({
  oid: z.string(),
  error: Refusal.nullish(),
  actions: z.object({ download: Action, upload: Action, verify: Action }).partial().nullish(),
});
const Batch = z.object({ objects: z.array(Answer) });
type Operation = "download" | "upload";

function parseJson<Value>(schema: z.ZodType<Value>, text: string): Value | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** A connection's errors name no URL, which may be signed. */
function unreachable(error: unknown): GitError {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : null;
  const why = cause && "code" in cause ? ` (${readable(String(cause.code))})` : "";
  return new GitError("unreachable", `The LFS server could not be reached, or did not finish${why}.`);
}

async function* bodyOf(response: Response): AsyncGenerator<Uint8Array> {
  try {
    yield* response.body ?? [];
  } catch (error) {
    throw unreachable(error);
  }
}

async function textOf(response: Response): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of bodyOf(response)) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > ANSWER_BYTES) break;
  }
  return bytes.toString();
}

/**
 * The batch API of Git LFS. Its address comes from the registered URL alone: a repo's .lfsconfig is never read,
 * since whoever can push could point it anywhere.
 */
export class LfsOverHttp implements LfsRemote {
  private readonly transport: Transport;
  private readonly addresses: LfsAddresses;

  constructor(transport: Transport) {
    this.transport = transport;
    this.addresses = new LfsAddresses(transport.remote.url, transport.route);
  }

  async downloads(objects: LfsObject[], signal: AbortSignal): Promise<Download[]> {
    const { answerFor, send } = await (await this.renewed()).batch("download", { objects }, signal);
    return objects.map((object) => ({
      object,
      async *open() {
        const action = answerFor(object).actions?.download;
        if (!action) throw new GitError("rejected", "The LFS server does not have their content.");
        yield* bodyOf(await send(action, { method: "GET" }));
      },
    }));
  }

  async uploads(objects: LfsObject[], branch: string, signal: AbortSignal): Promise<Upload[]> {
    const { answerFor, send } = await (await this.renewed()).batch(
      "upload",
      { objects, ref: { name: `refs/heads/${branch}` } },
      signal,
    );
    return objects.flatMap((object) => {
      const { upload, verify } = answerFor(object).actions ?? {};
      if (!upload) return [];
      const put = async (file: string): Promise<void> => {
        const headers = { "content-type": "application/octet-stream" };
        await textOf(await send(upload, { method: "PUT", headers, body: await openAsBlob(file) }));
        if (verify)
          await textOf(
            await send(verify, { method: "POST", headers: JSON_HEADERS, body: JSON.stringify(object) }),
          );
      };
      return [{ object, send: put }];
    });
  }

  private async renewed(): Promise<LfsOverHttp> {
    const transport = await this.transport.withFreshCredential();
    return transport === this.transport ? this : new LfsOverHttp(transport);
  }

  private async batch(
    operation: Operation,
    request: { objects: LfsObject[]; ref?: { name: string } },
    signal: AbortSignal,
  ) {
    const endpoint = await this.endpoint(operation, signal);
    const send = (action: Action, init: RequestInit): Promise<Response> =>
      this.send(endpoint, action, { signal, ...init });
    const response = await send(
      { ...endpoint, href: `${endpoint.href.replace(/\/$/, "")}/objects/batch` },
      {
        method: "POST",
        headers: JSON_HEADERS,
        body: JSON.stringify({ operation, transfers: ["basic"], ...request }),
        signal: AbortSignal.any([signal, AbortSignal.timeout(GIT_LIMITS.listMs)]),
      },
    );
    const answers = parseJson(Batch, await textOf(response))?.objects;
    if (!answers) throw new GitError("rejected", "The remote does not answer as an LFS server does.");
    const answerFor = ({ oid }: LfsObject): z.infer<typeof Answer> => {
      const answer = answers.find((each) => each.oid === oid);
      if (answer && !answer.error) return answer;
      throw new GitError("rejected", `The LFS server refused a file${this.quote(answer?.error?.message)}.`);
    };
    return { answerFor, send };
  }

  private async endpoint(operation: Operation, signal: AbortSignal): Promise<Action> {
    const { url } = this.transport.remote;
    if (kindOf(url) === "http") {
      const basic = this.transport.basicCredential();
      const href = `${url.replace(/\.git$/, "")}.git/info/lfs`;
      return { href, header: basic ? { authorization: `Basic ${basic}` } : {} };
    }
    const endpoint = parseJson(Action, await this.transport.authenticateLfs(operation, signal));
    if (!endpoint) throw new GitError("rejected", "The SSH host does not name an LFS server.");
    return endpoint;
  }

  /** Only a download is followed through redirects, and by hand, so that each address is checked. */
  private async follow(endpoint: Action, action: Action, init: RequestInit): Promise<Response> {
    const [home, first] = [new URL(endpoint.href), new URL(action.href)];
    for (let [from, target, hops] = [home, first, 0]; hops <= MOST_REDIRECTS; hops++) {
      await this.addresses.check(from, target);
      const response = await Promise.try(() => {
        const headers = new Headers(init.headers);
        // A credential stays with its own origin.
        const credential =
          target.origin === home.origin && new Headers(endpoint.header ?? {}).get("authorization");
        if (credential) headers.set("authorization", credential);
        for (const [name, value] of Object.entries(action.header ?? {}))
          if (target.origin === first.origin || !CREDENTIAL_HEADER.test(name)) headers.set(name, value);
        // GitLab asks for it, and fetch refuses it.
        headers.delete("transfer-encoding");
        return fetch(target, { ...init, redirect: "manual", headers });
      }).catch((error: unknown) => {
        throw unreachable(error);
      });
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      const next = init.method === "GET" && location && URL.parse(location, target.href);
      if (!next) return response;
      await response.body?.cancel().catch(() => {});
      [from, target] = [target, next];
    }
    throw new GitError("rejected", `The LFS server redirects more than ${MOST_REDIRECTS} times.`);
  }

  private async send(endpoint: Action, action: Action, init: RequestInit): Promise<Response> {
    const response = await this.follow(endpoint, action, init);
    if (response.ok) return response;
    const { status } = response;
    const isPassing = status === 408 || status === 429 || (status >= 500 && ![501, 507].includes(status));
    const code = status === 401 || status === 403 ? "auth" : isPassing ? "unreachable" : "rejected";
    const said = parseJson(Refusal, await textOf(response))?.message;
    throw new GitError(code, `The LFS server answered with status ${status}${this.quote(said)}.`);
  }

  private quote(words: string | undefined): string {
    return words
      ? `: "${readable(this.transport.redact(words)).slice(0, GIT_LIMITS.detailChars).toWellFormed()}"`
      : "";
  }
}
