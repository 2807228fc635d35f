import type { Duplex } from "node:stream";
import { normalizeHost } from "./addresses.ts";
import { type Destination, type Egress, type EgressOptions, EgressRefusedError } from "./contract.ts";
import { inspect } from "./proxy/inspect.ts";
import { Router } from "./proxy/route.ts";
import { connectedPair } from "./proxy/streams.ts";
import { refuse, Tunnel } from "./proxy/tunnel.ts";
import { UpstreamRefusal } from "./proxy/upstream-proxy.ts";

export function createEgress(options: EgressOptions): Egress {
  const router = new Router(options);

  async function admit(destination: Destination, signal?: AbortSignal): Promise<Tunnel> {
    // The ruling comes first, since a lookup is itself a way to send data out.
    const ruling = options.rule(destination);
    const { reason, rule } = ruling;
    if (!ruling.allowed) throw refuse(options, destination, { outcome: "refused", reason, rule });
    const logAllowed = (): void => options.onDecision({ ...destination, outcome: "allowed", reason, rule });
    const route = await router.find(destination, { signal }).catch((error: unknown) => {
      // The name has left the machine, even though it had no answer.
      logAllowed();
      throw error;
    });
    if (route.whyPrivate !== null && !ruling.allowPrivate) {
      throw refuse(options, destination, { outcome: "private", reason: route.whyPrivate });
    }
    logAllowed();
    return new Tunnel(destination, route, options);
  }

  return {
    async connect(asked: Destination, signal?: AbortSignal): Promise<Duplex> {
      signal?.throwIfAborted();
      const tunnel = await admit(checkDestination(asked), signal);
      const outlet = await tunnel.open(signal).catch((error: unknown) => {
        throw error instanceof UpstreamRefusal ? tunnel.refuse({ reason: error.message }) : error;
      });
      const [near, client] = connectedPair();
      inspect(client, outlet, tunnel).catch(() => client.destroy());
      return near.on("close", () => tunnel.close());
    },
  };
}

function checkDestination({ host, port }: Destination): Destination {
  const name = normalizeHost(host);
  if (name !== null && Number.isInteger(port) && port >= 1 && port <= 65_535) return { host: name, port };
  const shown = JSON.stringify(`${host.slice(0, 300)}:${port}`);
  throw new EgressRefusedError(`Nightjar refused ${shown}: It is not a valid host and port.`);
}
