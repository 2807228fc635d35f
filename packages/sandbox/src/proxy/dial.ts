import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectTls, type TLSSocket } from "node:tls";
import type { RouteOptions } from "../contract.ts";
import { withDeadline } from "../deadline.ts";

const RESOLVE_TIMEOUT_MS = 15_000;
const DIAL_TIMEOUT_MS = 10_000;
const HANDSHAKE_TIMEOUT_MS = 30_000;
const MAX_DIALS = 4;
const KEEP_ALIVE_MS = 60_000;

export async function addressesOf(
  host: string,
  { resolve = resolveHost }: RouteOptions,
  { ms = RESOLVE_TIMEOUT_MS, signal }: { ms?: number; signal?: AbortSignal },
): Promise<string[]> {
  if (isIP(host) !== 0) return [host];
  const addresses = await withDeadline(resolve(host), { ms, what: `Looking up ${host}`, signal });
  if (addresses.length === 0) throw new Error(`${host} has no address.`);
  return addresses;
}

/** Resolves once the other end has shown a trusted certificate for `host`. */
export async function startTls(stream: Duplex, host: string, signal?: AbortSignal): Promise<TLSSocket> {
  const socket = connectTls({
    socket: stream as Socket,
    host,
    servername: isIP(host) === 0 ? host : undefined,
    ALPNProtocols: ["http/1.1"],
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED in the worker's environment cannot switch it off.
    rejectUnauthorized: true,
  });
  socket.on("error", () => socket.destroy()).on("close", () => stream.destroy());
  try {
    const what = `The TLS handshake with ${host}`;
    await withDeadline(once(socket, "secureConnect"), { ms: HANDSHAKE_TIMEOUT_MS, what, signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

export async function dialFirst(
  addresses: string[],
  port: number,
  { dial = dialAddress }: RouteOptions,
  signal?: AbortSignal,
): Promise<Duplex> {
  const failures: unknown[] = [];
  for (const address of alternateFamilies(addresses).slice(0, MAX_DIALS)) {
    signal?.throwIfAborted();
    const attempt = new AbortController();
    const dialling = dial(address, port, attempt.signal);
    try {
      return await withDeadline(dialling, { ms: DIAL_TIMEOUT_MS, what: `Connecting to ${address}`, signal });
    } catch (error) {
      failures.push(error);
      // The kernel would go on trying for minutes, with a descriptor of the worker's for each attempt.
      attempt.abort();
      dialling.then((late) => late.destroy()).catch(() => {});
    }
  }
  throw failures[0];
}

/** A machine with no route for one family still gets to try the other. */
function alternateFamilies(addresses: string[]): string[] {
  const [first = [], second = []] = Map.groupBy(addresses, isIP).values();
  return addresses.flatMap((_, index) => [first[index] ?? [], second[index] ?? []].flat());
}

async function resolveHost(host: string): Promise<string[]> {
  const answers = await lookup(host, { all: true, order: "ipv4first" });
  return answers.map(({ address }) => address);
}

async function dialAddress(host: string, port: number, signal: AbortSignal): Promise<Duplex> {
  const socket = connect({
    host,
    port,
    signal,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
  });
  await once(socket, "connect");
  return socket;
}
