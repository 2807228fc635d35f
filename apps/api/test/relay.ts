import { once } from "node:events";
import { mkdtempDisposable } from "node:fs/promises";
import { type AddressInfo, connect, createServer, type NetConnectOpts, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** The network between a client and one of the test's own servers. */
export interface Relay {
  url: string;
  /** Breaks every connection, and refuses new ones until `mend`. */
  cut(): void;
  /** New connections go to `url` from now on, as behind a load balancer. */
  mend(url?: string): void;
  /** Stops reading from the server, as a slow client does, until the returned function is called. */
  stall(): () => void;
}

/** A Postgres URL can name the folder of a Unix socket. */
function addressOf({ hostname, port, searchParams }: URL): NetConnectOpts {
  const folder = searchParams.get("host");
  return folder ? { path: `${folder}/.s.PGSQL.${port || 5432}` } : { host: hostname, port: Number(port) };
}

export async function startRelay(firstUrl: string): Promise<Relay> {
  const upstreams = new Map<Socket, Socket>();
  let target = new URL(firstUrl);
  let isCut = false;
  const server = createServer((client) => {
    if (isCut) return void client.destroy();
    const upstream = connect(addressOf(target));
    upstreams.set(upstream, client);
    client.pipe(upstream).pipe(client);
    client.on("error", () => {}).on("close", () => upstream.destroy());
    upstream.on("error", () => client.destroy()).on("close", () => upstreams.delete(upstream));
  });
  const url = new URL(firstUrl);
  // A database that trusts whoever reaches its private socket must not be opened to the machine's other users.
  const folder = url.searchParams.has("host") ? await mkdtempDisposable(join(tmpdir(), "relay-")) : null;
  if (folder) url.searchParams.set("host", folder.path);
  server.listen(folder ? addressOf(url) : { host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const cut = (): void => {
    isCut = true;
    for (const client of upstreams.values()) client.destroy();
  };
  onTestFinished(async () => {
    cut();
    server.close();
    await folder?.remove();
  });
  if (!folder) url.port = String((server.address() as AddressInfo).port);
  return {
    url: url.href,
    cut,
    mend(next = target.href): void {
      target = new URL(next);
      isCut = false;
    },
    stall(): () => void {
      const stalled = [...upstreams];
      for (const [upstream, client] of stalled) upstream.unpipe(client);
      return () => {
        for (const [upstream, client] of stalled) upstream.pipe(client);
      };
    },
  };
}
