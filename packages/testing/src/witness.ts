import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { FixtureRepo } from "./git-fixtures.ts";

/** Counts requests by path, outside every sandbox. `/count/PATH` answers how often `/PATH` has come. */
export interface Witness {
  /** With the port, as a repo's allowed domains need it. */
  host: string;
  /** Runs once a request is counted, and holds its answer back. */
  onRequest(path: string): unknown;
  count(path: string): number;
  /** A shell command that makes one request. */
  curl(path: string): string;
  close(): Promise<void>;
}

export async function startWitness(): Promise<Witness> {
  const counts = new Map<string, number>();
  const server = createServer(async ({ url = "" }, response) => {
    const path = url.slice(1);
    if (path.startsWith("count/"))
      return void response.end(`${witness.count(path.slice("count/".length))}\n`);
    counts.set(path, witness.count(path) + 1);
    await witness.onRequest(path);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const witness: Witness = {
    host,
    onRequest: () => {},
    count: (path) => counts.get(path) ?? 0,
    curl: (path) => `curl -fsS http://${host}/${path}`,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
  return witness;
}

/** Makes a bare repo report `pushing/BRANCH` before it moves a branch, and `pushed/BRANCH` before it says that it has. */
export async function reportPushes(repo: FixtureRepo, witness: Witness): Promise<void> {
  for (const [hook, path] of [
    ["pre-receive", "pushing"],
    ["post-receive", "pushed"],
  ] as const) {
    const script = `#!/bin/sh\nread -r _ _ ref\n${witness.curl(`${path}/\${ref#refs/heads/}`)}\n`;
    await writeFile(join(repo.path, "hooks", hook), script, { mode: 0o755 });
  }
}
