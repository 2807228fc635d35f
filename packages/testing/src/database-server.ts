import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startPostgres } from "@nightjar/postgres";

/** Names a socket that answers with the URL of the run's Postgres, or with why there is none. */
export const SHARED_SERVER_VARIABLE = "TEST_POSTGRES_SOCKET";

export interface TestServer {
  url: string;
  stop(): Promise<void>;
}

export async function startTestServer(): Promise<TestServer> {
  const folder = await mkdtemp(join(tmpdir(), "nightjar-test-postgres-"));
  const postgres = await startPostgres({ folder, settings: { fsync: "off", max_connections: "400" } });
  return {
    url: postgres.url,
    async stop(): Promise<void> {
      await postgres.stop();
      await rm(folder, { recursive: true });
    },
  };
}

/** Vitest's global set-up. The server starts on first use, so that other runs do not wait for it. */
export async function setup(): Promise<() => Promise<void>> {
  let server: Promise<TestServer> | undefined;
  const folder = await mkdtemp("/tmp/nightjar-test-");
  const socketPath = join(folder, "postgres-url");
  const listener = createServer(async (socket) => {
    socket.on("error", () => {});
    server ??= startTestServer();
    socket.end(await server.then(({ url }) => url, String));
  });
  await once(listener.listen(socketPath), "listening");
  process.env[SHARED_SERVER_VARIABLE] = socketPath;
  return async () => {
    listener.close();
    await rm(folder, { recursive: true });
    await (await server)?.stop();
  };
}
