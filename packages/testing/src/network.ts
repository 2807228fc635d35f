import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";

export interface PrivateCa extends Disposable {
  caFile: string;
  /** For a server that is `localhost`, `127.0.0.1` or one of the names. */
  server: { key: Buffer; cert: Buffer };
}

export interface Listening extends Disposable {
  port: number;
}

export interface CompanyProxy extends Listening {
  /** Such as `CONNECT site.test:443`, for each request that had the right login. */
  asked: string[];
}

export interface CompanyProxyOptions {
  /** The loopback port that stands for each `host:port`. Any other is refused. */
  sites: Record<string, number>;
  login?: string;
  tls?: PrivateCa["server"];
  /** Without this, it tunnels to port 443 only. */
  tunnelsAnywhere?: boolean;
}

export function createPrivateCa(names: string[]): PrivateCa {
  const folder = mkdtempSync(join(tmpdir(), "nightjar-ca-"));
  const issue = (name: string, options: string): void => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
    const command = `req -x509 -days 2 ${key} -out ${name}.pem -subj /O=${name}-${crypto.randomUUID()} ${options}`;
    execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "pipe" });
  };
  const subjects = ["IP:127.0.0.1", ...["localhost", ...names].map((name) => `DNS:${name}`)];
  issue("ca", "-addext keyUsage=critical,keyCertSign");
  issue(
    "server",
    `-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=${subjects}`,
  );
  return {
    caFile: join(folder, "ca.pem"),
    server: { key: readFileSync(join(folder, "server.key")), cert: readFileSync(join(folder, "server.pem")) },
    [Symbol.dispose]: () => rmSync(folder, { recursive: true }),
  };
}

/** On loopback. Disposing of it also ends its connections. */
export async function listen(server: Server): Promise<Listening> {
  const open = new DisposableStack();
  open.defer(() => server.close());
  server.on("connection", (socket) => open.defer(() => socket.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, [Symbol.dispose]: () => open.dispose() };
}

/** A resolver and a dialler for the proxy, by which each `host:port` is public and is a server of the test's. */
export function standIns(sites: Record<string, number>): {
  resolve(host: string): Promise<string[]>;
  dial(address: string, port: number): Promise<Socket>;
} {
  const hosts: string[] = [];
  return {
    resolve: async (host) => [`11.0.0.${hosts.indexOf(host) + 1 || hosts.push(host)}`],
    async dial(address, port) {
      const site = `${hosts[Number(address.replace("11.0.0.", "")) - 1] ?? address}:${port}`;
      const own = sites[site];
      if (own === undefined) throw new Error(`${site} is not one of this test's servers.`);
      const socket = connect({ host: "127.0.0.1", port: own, noDelay: true });
      await once(socket, "connect");
      return socket;
    },
  };
}

/** An outbound proxy as companies have them. Like many, it quotes the request in its error pages. */
export async function startCompanyProxy(options: CompanyProxyOptions): Promise<CompanyProxy> {
  const { sites, login, tls, tunnelsAnywhere } = options;
  const asked: string[] = [];
  const admits = ({ method, url, headers }: IncomingMessage): boolean => {
    if (login && headers["proxy-authorization"] !== `Basic ${Buffer.from(login).toString("base64")}`)
      return false;
    asked.push(`${method} ${url}`);
    return true;
  };
  const server = tls ? createSecureServer(tls) : createServer();
  server.on("request", (incoming, response) => {
    const url = URL.parse(incoming.url ?? "");
    const port = sites[`${url?.hostname}:${url?.port || 80}`];
    const isAdmitted = admits(incoming);
    if (!isAdmitted || !url || !port) {
      response.setHeader("Proxy-Authenticate", "Basic");
      response.writeHead(isAdmitted ? 403 : 407).end(`Not served: ${JSON.stringify(incoming.headers)}`);
      return;
    }
    const { "proxy-authorization": _, ...headers } = incoming.headers;
    const target = {
      host: "127.0.0.1",
      port,
      path: url.pathname + url.search,
      method: incoming.method,
      headers,
    };
    const onward = request(target, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (incoming, client) => {
    const { url = "" } = incoming;
    const port = tunnelsAnywhere || url.endsWith(":443") ? sites[url] : undefined;
    const isAdmitted = admits(incoming);
    client.on("error", () => {});
    const refusal = isAdmitted ? "403 No" : "407 Who\r\nProxy-Authenticate: Basic\r\nConnection: close";
    if (!isAdmitted || !port) return void client.end(`HTTP/1.1 ${refusal}\r\n\r\n`);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(port, "127.0.0.1"), client, () => {});
  });
  return { ...(await listen(server)), asked };
}
