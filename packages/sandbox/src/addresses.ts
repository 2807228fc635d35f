import { isIP, isIPv6 } from "node:net";
import ipaddr from "ipaddr.js";
import type { Destination } from "./contract.ts";

const MAX_HOST_CHARS = 253;
const HOST_NAME = /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
const GLOBAL_UNICAST_V6 = ipaddr.IPv6.parseCIDR("2000::/3");

/**
 * The one spelling of a host that rules see and that is dialled, or null when it is no host.
 * `0x7f.1` becomes `127.0.0.1`, as it would in a resolver.
 */
export function normalizeHost(host: string): string | null {
  const bare = host.replace(/^\[(.*)\]$/, "$1");
  const isV6 = isIPv6(bare);
  // The URL parser would drop these, or take them for the end of the host.
  if (!isV6 && /[\s\p{Cc}/\\?#@:%]/u.test(host)) return null;
  const parsed = URL.parse(`http://${isV6 ? `[${bare}]` : host}`)?.hostname;
  if (parsed === undefined) return null;
  if (isV6) return parsed.slice(1, -1);
  const name = parsed.replace(/\.$/, "");
  return name.length <= MAX_HOST_CHARS && HOST_NAME.test(name) ? name : null;
}

/** False for every private or reserved range, and for IPv6 forms that carry an IPv4 address. */
export function isPublicAddress(address: string): boolean {
  if (isIP(address) === 0 || !ipaddr.isValid(address)) return false;
  // ipaddr.js knows the special ranges, but calls all unassigned IPv6 space unicast.
  const parsed = ipaddr.parse(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_UNICAST_V6));
}

export function formatDestination({ host, port }: Destination): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}
