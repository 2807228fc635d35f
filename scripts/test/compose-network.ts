import { createServer as createHttpServer, request as httpRequest } from "node:http";
import { connect, createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { execa } from "execa";

const PIP_HOSTS = "from pip._internal.models.index import PyPI as i; print(i.netloc, i.file_storage_domain)";

function join(one: Duplex, other: Socket): void {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
}

export async function pipHosts(): Promise<string[]> {
  return (await execa("python3", ["-c", PIP_HOSTS])).stdout.split(" ");
}

/** A proxy for builds on an engine that has no way out. It passes on to `hosts` alone. */
export function createRelay(hosts: string[]): Server {
  return createHttpServer((request, response) => {
    const { url = "", method, headers } = request;
    if (!hosts.includes(URL.parse(url)?.hostname ?? "")) return void response.writeHead(403).end();
    const onward = httpRequest(url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  }).on("connect", ({ url = "" }, client: Duplex) => {
    const [host = "", port] = url.split(":");
    if (!hosts.includes(host)) return void client.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    join(client, connect(Number(port), host));
  });
}

/** Passes each connection on to the test's own server at `url`. */
export function createForwarder(url: string): Server {
  const { hostname, port } = new URL(url);
  return createServer((client) => join(client, connect(Number(port), hostname)));
}
