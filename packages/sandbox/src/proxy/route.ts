import type { Duplex } from "node:stream";
import { isPublicAddress, normalizeHost } from "../addresses.ts";
import type { Destination, RouteOptions } from "../contract.ts";
import { addressesOf, dialFirst } from "./dial.ts";
import { UpstreamProxy, UpstreamRefusal } from "./upstream-proxy.ts";

/** For a lookup that can be done without. */
const BRIEF_LOOKUP_MS = 3000;
const UNRESOLVED_MEMORY_MS = 60_000;
const MAX_UNRESOLVED = 1000;
/** A proxy would complete a single label with its own domain. The endings are never public. */
const INTERNAL_NAME =
  /^[^.]+$|\.(local|localhost|localdomain|internal|intranet|private|corp|home|lan|arpa|svc)$/;

/** A connection on its way out. */
export interface Outlet {
  stream: Duplex;
  /** Set when it ends at the upstream proxy, which takes whole URLs in plain HTTP and nothing else. */
  forwarder?: UpstreamProxy;
  /** Why there is no tunnel, when one was asked for. */
  whyNoTunnel?: string;
}

export interface Route {
  /** Why the host counts as private. */
  whyPrivate: string | null;
  /** All the way to it lies in a private network. */
  isInternal: boolean;
  open(signal?: AbortSignal): Promise<Outlet>;
}

/** Finds the way to a host: straight to the addresses that were checked, or through the upstream proxy. */
export class Router {
  readonly #options: RouteOptions;
  readonly #proxy: UpstreamProxy | null;
  /** Where outside names get no answer at all, asking for each connection would fill the resolver's threads. */
  readonly #unresolvedUntil = new Map<string, number>();

  constructor(options: RouteOptions) {
    this.#options = options;
    this.#proxy = options.upstreamProxy ? new UpstreamProxy(options.upstreamProxy) : null;
  }

  async find(destination: Destination, limit: { ms?: number; signal?: AbortSignal }): Promise<Route> {
    const { host, port } = destination;
    const proxy = this.#proxy?.carries(destination) ? this.#proxy : null;
    const addresses = proxy
      ? await this.#tryLookup(host, limit.signal)
      : await addressesOf(host, this.#options, limit);
    const whyPrivate = whyPrivateOf(host, addresses);
    if (proxy?.carries(destination, addresses)) {
      return { whyPrivate, isInternal: false, open: (signal) => this.#through(proxy, destination, signal) };
    }
    return {
      whyPrivate,
      isInternal: !addresses.some(isPublicAddress),
      // Dial what was checked: a second lookup could answer differently.
      open: async (signal) => ({ stream: await dialFirst(addresses, port, this.#options, signal) }),
    };
  }

  /** Behind a proxy, a worker often cannot resolve outside names. */
  async #tryLookup(host: string, signal?: AbortSignal): Promise<string[]> {
    if (Date.now() < (this.#unresolvedUntil.get(host) ?? 0)) return [];
    return addressesOf(host, this.#options, { ms: BRIEF_LOOKUP_MS, signal }).catch(() => {
      signal?.throwIfAborted();
      if (this.#unresolvedUntil.size >= MAX_UNRESOLVED) this.#unresolvedUntil.clear();
      this.#unresolvedUntil.set(host, Date.now() + UNRESOLVED_MEMORY_MS);
      return [];
    });
  }

  /** Many proxies tunnel to port 443 only, and take plain HTTP for other ports as requests. */
  async #through(proxy: UpstreamProxy, destination: Destination, signal?: AbortSignal): Promise<Outlet> {
    const forward = async (whyNoTunnel?: string): Promise<Outlet> => ({
      stream: await proxy.dial(this.#options, signal),
      forwarder: proxy,
      whyNoTunnel,
    });
    if (destination.port === 80) return forward();
    try {
      return { stream: await proxy.tunnel(destination, this.#options, signal) };
    } catch (error) {
      if (!(error instanceof UpstreamRefusal) || error.status === 407 || destination.port === 443)
        throw error;
      return forward(error.message);
    }
  }
}

function whyPrivateOf(host: string, addresses: string[]): string | null {
  const address = addresses.find((one) => !isPublicAddress(one));
  if (address !== undefined) return `It resolves to ${address}, which is not a public address.`;
  const looksInternal = addresses.length === 0 && INTERNAL_NAME.test(host);
  return looksInternal ? "The worker cannot resolve it, and it is not a public name." : null;
}

/** For labelling an approval. False for a public name that does not resolve in time. */
export async function resolvesToPrivate(
  { host, port }: Destination,
  options: RouteOptions = {},
): Promise<boolean> {
  const name = normalizeHost(host);
  if (name === null) return false;
  return new Router(options).find({ host: name, port }, { ms: BRIEF_LOOKUP_MS }).then(
    ({ whyPrivate }) => whyPrivate !== null,
    () => false,
  );
}
