import { isIP, isIPv6 } from "node:net";
import { domainToASCII } from "node:url";
import type { RequestedHost } from "@nightjar/protocol";
import { matchesStars } from "./wildcards.ts";

const WEB_PORTS = [80, 443];
const MAX_PORT = 65_535;
const MAX_HOST_CHARS = 253;

export interface HostPattern {
  host: string;
  port: number | null;
}

/** The `allowedDomains` entry that an approval saves. */
export function hostEntry({ host, port, private: isPrivate }: RequestedHost): string {
  const name = isIPv6(host) ? `[${host}]` : host;
  return isPrivate || !WEB_PORTS.includes(port) ? `${name}:${port}` : name;
}

/** Lower case, in ASCII, without brackets or a trailing dot. Empty for what is no host. */
export function canonicalHost(host: string): string {
  const bare = host.replace(/^\[(.*)\]$/, "$1");
  if (isIPv6(bare)) return domainToASCII(`[${bare}]`).slice(1, -1);
  return /[\s/\\?#@:%]/.test(host) ? "" : domainToASCII(host).replace(/\.$/, "");
}

/** Gives the reason when the text is unusable. Only WebFetch rules may put a star anywhere. */
export function parseHostPattern(text: string, stars: "leading" | "anywhere"): HostPattern | string {
  const entry = text.trim();
  if (entry.includes("://")) return "is a URL: give the host alone, such as example.com";
  if (/[/?#]/.test(entry)) return "has a path: hosts are allowed or denied whole";
  const [, name = entry, digits] = (isIPv6(entry) ? null : /^(.*):(\d+)$/.exec(entry)) ?? [];
  const port = digits === undefined ? null : Number(digits);
  if (port !== null && (port < 1 || port > MAX_PORT)) return `has a port outside 1 to ${MAX_PORT}`;
  const host = canonicalHost(name);
  const wellFormed = host.length <= MAX_HOST_CHARS && /^[\w*-]+(\.[\w*-]+)*$/.test(host);
  if (!wellFormed && !isIPv6(host)) return "is not a host, *.host or IP address with an optional :port";
  if (stars === "leading" && host.replace(/^\*(\.|$)/, "").includes("*")) {
    return 'may hold "*" only as its whole first label, as in *.example.com';
  }
  return { host, port };
}

/** Without a port, a pattern that restricts covers every port, and one that allows covers the web's two. */
export function matchesHost(pattern: HostPattern, host: string, port: number, restricts: boolean): boolean {
  const portFits = pattern.port === null ? restricts || WEB_PORTS.includes(port) : pattern.port === port;
  return portFits && matchesName(pattern.host, host);
}

function matchesName(pattern: string, host: string): boolean {
  if (pattern === "*" || pattern === host) return true;
  if (isIP(host) !== 0) return false;
  const wanted = pattern.split(".");
  const labels = host.split(".");
  const lengthFits = wanted[0] === "*" ? labels.length >= wanted.length : labels.length === wanted.length;
  return lengthFits && labels.slice(-wanted.length).every((label, i) => matchesStars(wanted[i] ?? "", label));
}
