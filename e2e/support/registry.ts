import { hash } from "node:crypto";
import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";

export interface Registry {
  /** With its port. */
  host: string;
  requestedPaths: string[];
  close(): void;
}

interface Package {
  name: string;
  version: string;
  source: string;
}

async function pack({ name, version, source }: Package, folder: string): Promise<Buffer> {
  await mkdir(join(folder, "package"));
  await writeFile(join(folder, "package/package.json"), JSON.stringify({ name, version, type: "module" }));
  await writeFile(join(folder, "package/index.js"), source);
  await execa("tar", ["-czf", "package.tgz", "package"], { cwd: folder });
  return readFile(join(folder, "package.tgz"));
}

/** An npm registry on loopback that holds one package. */
export async function startRegistry(published: Package, scratchFolder: string): Promise<Registry> {
  const { name, version } = published;
  const tarball = await pack(published, scratchFolder);
  const tarballPath = `/${name}/-/${name}-${version}.tgz`;
  const requestedPaths: string[] = [];
  const server = createServer(({ url = "", headers }, response) => {
    requestedPaths.push(url);
    if (url === tarballPath) return void response.end(tarball);
    if (url !== `/${name}`) return void response.writeHead(404).end();
    const dist = {
      tarball: `http://${headers.host}${tarballPath}`,
      integrity: `sha512-${hash("sha512", tarball, "base64")}`,
    };
    const versions = { [version]: { name, version, dist } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    requestedPaths,
    close: () => server.close().closeAllConnections(),
  };
}
