import { unescape as percentDecode } from "node:querystring";
import type { SecretAttachment } from "@nightjar/protocol";
import type { AttachedSecret } from "../contract.ts";
import { plainName } from "./headers.ts";

/** More layers of escapes than any chain of servers undoes. */
const MAX_DECODINGS = 4;
/** Some servers cut a segment at `;`, `?` or NUL, or trim its spaces. */
const DOT_SEGMENT = /[/\\]\.\.?\s*([/\\;?#\0]|$)/;
/** Lax servers read `%u002e`, and overlong UTF-8, as a dot. */
const ODD_ESCAPE = /%u[\da-f]{4}|\uFFFD/i;

export type ScopedSecret = AttachedSecret & Pick<SecretAttachment, "path" | "username" | "readOnly">;

/** A forge serves a repo with `.git` and without. An escaped slash is no separator: GitLab's ids hold them. */
function segmentsOf(path: string): string[] {
  const segments = path.split("/").slice(1);
  return segments.map((segment) => percentDecode(segment).replace(/(?<=.)\.git$/, ""));
}

function isUnder(prefix: string[], path: string[]): boolean {
  // npm asks for a scope's package as `@scope%2fname`.
  const isScopeOf = (wanted: string, at: number): boolean =>
    at === prefix.length - 1 && wanted.startsWith("@") && path[at]?.startsWith(`${wanted}/`) === true;
  return prefix.every((wanted, at) => path[at] === wanted || isScopeOf(wanted, at));
}

/** For each header, the secret with the longest path that holds this one. It is theirs only if it `staysPut`. */
export function secretsFor(secrets: ScopedSecret[], path: string): ScopedSecret[] {
  const asked = segmentsOf(path);
  const shortestFirst = secrets
    .map((secret) => ({ secret, prefix: segmentsOf(secret.path ?? "") }))
    .filter(({ prefix }) => isUnder(prefix, asked))
    .sort((a, b) => a.prefix.length - b.prefix.length);
  return [...new Map(shortestFirst.map(({ secret }) => [plainName(secret.header), secret])).values()];
}

/** False when a server could resolve the path to another than the one that was judged. */
export function staysPut(path: string, isLimited: boolean): boolean {
  if (path.includes("#")) return false;
  let form = path;
  for (let count = 0; count <= MAX_DECODINGS; count++) {
    if (DOT_SEGMENT.test(form) || (isLimited && ODD_ESCAPE.test(form))) return false;
    const decoded = percentDecode(form);
    if (decoded === form) return true;
    form = decoded;
  }
  return false;
}
