import { randomBytes } from "node:crypto";
import { constants, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type CallContext, expectedFailure } from "./call.ts";
import { environment } from "./environment.ts";
import { GUEST_LIMITS, type ReplyOf, type RequestOf } from "./wire.ts";

const MAX_LINK_HOPS = 40;

export async function statPath({ path }: RequestOf<"stat">): Promise<ReplyOf<"stat">> {
  const realPath = await resolveLinks(absolute(path));
  const stats = await fs.stat(realPath).catch(nullIfMissing);
  return { type: typeOf(stats), realPath, size: stats?.size ?? 0 };
}

export async function readFile(request: RequestOf<"readFile">, call: CallContext): Promise<void> {
  const { path, offset, length } = request;
  const { size } = requireFile(path, await fs.stat(absolute(path)));
  requireWithinLimit(path, Math.min(length, size - offset));
  if (length === 0) return;
  // Should the path have become a FIFO meanwhile, opening it must not block.
  const file = await fs.open(absolute(path), constants.O_RDONLY | constants.O_NONBLOCK);
  const end = offset + Math.min(length, GUEST_LIMITS.fileBytes) - 1;
  for await (const chunk of file.createReadStream({ start: offset, end })) await call.send(chunk);
}

export async function writeFile({ path, size }: RequestOf<"writeFile">, call: CallContext): Promise<void> {
  requireWithinLimit(path, size);
  const bytes = await buffer(call.input);
  if (bytes.length !== size) throw expectedFailure("EIO", `The content for ${path} was cut short.`);
  const target = await resolveLinks(absolute(path));
  const existing = await fs.stat(target).catch(nullIfMissing);
  if (existing === null) {
    await fs.mkdir(dirname(target), { recursive: true }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "EEXIST"
        ? expectedFailure("ENOTDIR", `${dirname(target)} is not a folder.`)
        : error;
    });
  } else {
    requireFile(path, existing);
    // A rename would replace a read-only file without complaint.
    await fs.access(target, constants.W_OK);
  }
  const draft = join(dirname(target), `.nightjar-${randomBytes(6).toString("hex")}`);
  try {
    await fs.writeFile(draft, bytes, { flag: "wx" });
    if (existing !== null) await fs.chmod(draft, existing.mode);
    await fs.rename(draft, target);
  } catch (error) {
    await fs.unlink(draft).catch(() => {});
    const { code = "EIO", message } = error as NodeJS.ErrnoException;
    throw expectedFailure(code, message.replace(draft, target));
  }
}

/** Not normalised: `link/..` is the parent of the link's target. */
function absolute(path: string, base: string = environment().workspaceDir): string {
  return isAbsolute(path) ? path : `${base}/${path}`;
}

/** Like `realpath`, but goes on through missing folders and dangling links. */
async function resolveLinks(path: string, budget = { hops: MAX_LINK_HOPS }): Promise<string> {
  const existing = await fs.realpath(path).catch(nullIfMissing);
  if (existing !== null) return existing;
  const parent = await resolveLinks(dirname(path), budget);
  const candidate = join(parent, basename(path));
  const target = await fs.readlink(candidate).catch(() => null);
  if (target === null) return candidate;
  if (budget.hops-- === 0) throw expectedFailure("ELOOP", `${path} leads through too many links.`);
  return resolveLinks(absolute(target, parent), budget);
}

function nullIfMissing(error: NodeJS.ErrnoException): null {
  if (error.code === "ENOENT" || error.code === "ENOTDIR") return null;
  throw error;
}

function typeOf(stats: Stats | null): ReplyOf<"stat">["type"] {
  if (stats === null) return "missing";
  if (stats.isFile()) return "file";
  return stats.isDirectory() ? "directory" : "other";
}

function requireFile(path: string, stats: Stats): Stats {
  if (stats.isFile()) return stats;
  throw expectedFailure("ENOTFILE", `${path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
}

function requireWithinLimit(path: string, bytes: number): void {
  if (bytes <= GUEST_LIMITS.fileBytes) return;
  throw expectedFailure("ETOOBIG", `${path}: ${bytes} bytes is over the limit of ${GUEST_LIMITS.fileBytes}.`);
}
