import { isIPv6 } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import type { GuardedRequest } from "@nightjar/protocol";
import { type HostPattern, matchesHost, parseHostPattern } from "./hosts.ts";
import { hasUnknown, markStars, matches } from "./wildcards.ts";

const TLS_PORT = 443;
const MAX_DECODINGS = 4;

/** The specifier of an Http rule. */
export interface RequestPattern {
  /** In upper case, or `*`. */
  method: string;
  host: HostPattern;
  /** With its stars marked. Null is any path. */
  path: string | null;
}

/** The allow rule that an approval saves for one request. */
export function requestRule(host: string, port: number, { method, path }: GuardedRequest): string {
  const name = isIPv6(host) ? `[${host}]` : host;
  const authority = port === TLS_PORT ? name : `${name}:${port}`;
  return `Http(${method} ${authority}${printable(path).replaceAll("*", "\\*")})`;
}

export function parseRequestPattern(specifier: string): RequestPattern | string {
  const [, method, authority, path] = /^([A-Za-z-]+|\*) +([^\s/]+)(\/\S*)?$/.exec(specifier) ?? [];
  if (method === undefined || authority === undefined || authority.endsWith(":")) {
    return "must give a method and a host without a scheme, as in Http(POST api.example.com/v1/*)";
  }
  if (path?.includes("?")) return "has a query, which rules do not see";
  const host = parseHostPattern(authority, "leading");
  if (typeof host === "string") return host;
  const marked = path === undefined ? null : markStars(printable(path)).replaceAll("\\*", "*");
  return { method: method.toUpperCase(), host, path: marked };
}

/** Servers read one path in many ways. A pattern that restricts takes in any reading, and an allow needs all. */
export function matchesRequest(
  pattern: RequestPattern,
  { host, port, method, path }: GuardedRequest & { host: string; port: number },
  restricts: boolean,
): boolean {
  if (pattern.method !== "*" && pattern.method !== method.toUpperCase()) return false;
  if (!matchesHost(pattern.host, host, port, true)) return false;
  if (!restricts && port !== (pattern.host.port ?? TLS_PORT)) return false;
  if (pattern.path === null) return true;
  const sent = printable(path);
  const read = loosely(sent);
  const mayLeadAnywhere = /[?#]/.test(sent) || /\/\.\.?\s*([/?#]|$)|%25|[\p{Cc}\uFFFD]/u.test(read);
  if (!restricts) return matches(pattern.path, sent) && !(mayLeadAnywhere && hasUnknown(pattern.path));
  const wanted = loosely(pattern.path);
  const bare = read.replace(/[?#].*/s, "").replace(/\/$/, "");
  return (
    mayLeadAnywhere ||
    matches(pattern.path, sent) ||
    [read, bare, `${bare}/`].some((each) => matches(wanted, each))
  );
}

function printable(path: string): string {
  const rooted = path.startsWith("/") ? path : `/${path}`;
  return rooted.toWellFormed().replace(/[^!-~]+/g, encodeURIComponent);
}

/** As the most forgiving server would read it. */
function loosely(path: string): string {
  let decoded = path;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = percentDecode(decoded);
  return decoded
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\\/]+/g, "/")
    .replace(/;[^/]*/g, "")
    .replace(/\/+/g, "/");
}
