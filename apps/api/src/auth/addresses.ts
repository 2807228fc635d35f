import type { IncomingHttpHeaders } from "node:http";
import { isIP, isIPv6 } from "node:net";
import type { ServiceSettings } from "@nightjar/protocol";
import { ProblemError } from "../problem.ts";

type Addresses = Pick<ServiceSettings, "host" | "publicUrl">;

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
const LOOPBACK_OF_WILDCARD = new Map([
  ["0.0.0.0", "127.0.0.1"],
  ["::", "::1"],
]);
const HOST_HEADER = /^([\w.-]+|\[[\da-f:.]+\])(:\d+)?$/i;

export function listeningUrl(host: string, port: number): string {
  const reachable = LOOPBACK_OF_WILDCARD.get(host) ?? host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

export function usesHttps({ publicUrl }: Addresses): boolean {
  return URL.parse(publicUrl ?? "")?.protocol === "https:";
}

/** The port does not matter: rebinding needs a name of the attacker's, and tunnels change ports. */
export function hostRefusal({ host = "" }: IncomingHttpHeaders, addresses: Addresses): ProblemError | null {
  const name = (HOST_HEADER.test(host) && URL.parse(`http://${host}`)?.hostname) || "";
  const own = [addresses.publicUrl ?? "", listeningUrl(addresses.host, 0)].map(
    (url) => URL.parse(url)?.hostname,
  );
  if (LOOPBACK_NAMES.includes(name) || own.includes(name)) return null;
  if (LOOPBACK_OF_WILDCARD.has(addresses.host) && isIP(name.replace(/^\[|\]$/g, ""))) return null;
  const advice = "To reach it by this name, set NIGHTJAR_PUBLIC_URL to the address that people open.";
  return new ProblemError(403, `The Host header does not name this service. ${advice}`);
}

/** Here the port matters: a page on another port of this host is sent our cookie too. */
export function originRefusal(
  { origin, host }: IncomingHttpHeaders,
  addresses: Addresses,
): ProblemError | null {
  const publicUrl = URL.parse(addresses.publicUrl ?? "");
  if (origin === undefined || origin === publicUrl?.origin) return null;
  const direct = URL.parse(`http://${host}`);
  const isDowngrade = usesHttps(addresses) && direct?.host === publicUrl?.host;
  if (origin === direct?.origin && !isDowngrade) return null;
  const advice = "Behind a proxy, set NIGHTJAR_PUBLIC_URL to the address that people open.";
  return new ProblemError(403, `The Origin header names another site. ${advice}`);
}
