import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, isIP } from "node:net";
import type { Duplex } from "node:stream";
import { formatDestination, isPublicAddress, normalizeHost } from "./addresses.ts";
import { type Destination, type Egress, type EgressOptions, EgressRefusedError } from "./contract.ts";
import { withDeadline } from "./deadline.ts";

const RESOLVE_TIMEOUT_MS = 15_000;
const LABEL_TIMEOUT_MS = 3000;
const DIAL_TIMEOUT_MS = 10_000;
const MAX_DIALS = 4;
const KEEP_ALIVE_MS = 60_000;

type Resolve = NonNullable<EgressOptions["resolve"]>;
type Dial = NonNullable<EgressOptions["dial"]>;

export function createEgress(options: EgressOptions): Egress {
  const { resolve = resolveHost, dial = dialAddress } = options;
  const refuse = (destination: Destination, outcome: "refused" | "private", reason: string): Error => {
    options.onDecision({ ...destination, outcome, reason });
    const sentence = reason.replace(/\.?$/, ".");
    return new EgressRefusedError(`Nightjar refused ${formatDestination(destination)}: ${sentence}`);
  };
  return {
    async connect(asked: Destination, signal?: AbortSignal): Promise<Duplex> {
      signal?.throwIfAborted();
      const destination = checkDestination(asked);
      // The ruling comes first, since a lookup is itself a way to send data out.
      const ruling = options.rule(destination);
      if (!ruling.allowed) throw refuse(destination, "refused", ruling.reason);
      const logAllowed = (): void =>
        options.onDecision({ ...destination, outcome: "allowed", reason: ruling.reason });
      const addresses = await addressesOf(destination.host, resolve, RESOLVE_TIMEOUT_MS, signal).catch(
        (error: unknown) => {
          // The name has left the machine, even though it had no answer.
          logAllowed();
          throw error;
        },
      );
      const privateAddress = addresses.find((address) => !isPublicAddress(address));
      if (privateAddress !== undefined && !ruling.allowPrivate) {
        throw refuse(
          destination,
          "private",
          `It resolves to ${privateAddress}, which is not a public address.`,
        );
      }
      logAllowed();
      // Dial what was checked: a second lookup could answer differently.
      return dialFirst(addresses, destination.port, dial, signal);
    },
  };
}

/** For labelling an approval. False for a host that does not resolve in time. */
export async function resolvesToPrivate(host: string, resolve: Resolve = resolveHost): Promise<boolean> {
  const name = normalizeHost(host);
  if (name === null) return false;
  const addresses = await addressesOf(name, resolve, LABEL_TIMEOUT_MS).catch(() => []);
  return !addresses.every(isPublicAddress);
}

function checkDestination({ host, port }: Destination): Destination {
  const name = normalizeHost(host);
  if (name !== null && Number.isInteger(port) && port >= 1 && port <= 65_535) return { host: name, port };
  const shown = JSON.stringify(`${host.slice(0, 300)}:${port}`);
  throw new EgressRefusedError(`Nightjar refused ${shown}: It is not a valid host and port.`);
}

async function addressesOf(
  host: string,
  resolve: Resolve,
  ms: number,
  signal?: AbortSignal,
): Promise<string[]> {
  if (isIP(host) !== 0) return [host];
  const addresses = await withDeadline(resolve(host), { ms, what: `Looking up ${host}`, signal });
  if (addresses.length === 0) throw new Error(`${host} has no address.`);
  return addresses;
}

async function dialFirst(
  addresses: string[],
  port: number,
  dial: Dial,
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
