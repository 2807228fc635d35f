import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, json } from "node:stream/consumers";
import { type GitHttpServer, isAdmitted } from "./git-server.ts";

export interface LfsServer {
  /** Content by SHA-256. */
  objects: Map<string, Buffer>;
  /** Stores the content, and gives its pointer. */
  add(content: string | Buffer): string;
  /** What the storage has been asked so far. */
  transfers: { method: string; oid: string; authorization: string | undefined }[];
  close(): Promise<void>;
}

interface Batch {
  operation: "download" | "upload";
  objects: { oid: string; size: number }[];
}

export function lfsPointer(content: string | Buffer): string {
  const size = Buffer.byteLength(content);
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${hash("sha256", content)}\nsize ${size}\n`;
}

/** Adds the batch API of Git LFS to a git server. As at a forge, content is at another origin, by a signed request. */
export async function serveLfs(git: GitHttpServer, { token }: { token?: string } = {}): Promise<LfsServer> {
  const objects = new Map<string, Buffer>();
  const unverified = new Map<string, Buffer>();
  const transfers: LfsServer["transfers"] = [];

  const transfer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method = "", url = "", headers } = request;
    const oid = url.slice(1);
    transfers.push({ method, oid, authorization: headers.authorization });
    const body = await buffer(request);
    const uploaded = unverified.get(oid);
    if (headers["x-signature"] !== oid) response.statusCode = 403;
    else if (method === "GET") response.write(objects.get(oid) ?? "");
    else if (method === "PUT" && headers["content-length"] && hash("sha256", body) === oid)
      unverified.set(oid, body);
    else if (method === "POST" && uploaded) objects.set(oid, uploaded);
    else response.statusCode = 400;
    response.end();
  };
  const storage = createServer((request, response) =>
    transfer(request, response).catch(() => response.destroy()),
  );
  await once(storage.listen(0, "127.0.0.1"), "listening");
  const { port } = storage.address() as AddressInfo;

  const answer = (operation: Batch["operation"], oid: string): object => {
    const action = { href: `http://127.0.0.1:${port}/${oid}`, header: { "X-Signature": oid } };
    if (operation === "upload")
      return objects.has(oid) ? {} : { actions: { upload: action, verify: action } };
    return objects.has(oid)
      ? { actions: { download: action } }
      : { error: { code: 404, message: "Object does not exist" } };
  };
  git.intercept = async (request, response) => {
    // The git server refuses a wrong token.
    if (request.url !== "/repo.git/info/lfs/objects/batch" || !isAdmitted(request, token)) return false;
    const batch = (await json(request)) as Batch;
    const answers = batch.objects.map((object) => ({ ...object, ...answer(batch.operation, object.oid) }));
    response.setHeader("Content-Type", "application/vnd.git-lfs+json");
    response.end(JSON.stringify({ transfer: "basic", objects: answers }));
    return true;
  };

  return {
    objects,
    transfers,
    add(content) {
      objects.set(hash("sha256", content), Buffer.from(content));
      return lfsPointer(content);
    },
    async close() {
      storage.close().closeAllConnections();
      await once(storage, "close");
    },
  };
}
