import { randomBytes } from "node:crypto";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { queryOnce } from "@nightjar/postgres";
import { SHARED_SERVER_VARIABLE, startTestServer } from "./database-server.ts";

export interface TestDatabase {
  url: string;
  drop(): Promise<void>;
}

/** An empty database on the vitest run's Postgres. Outside vitest it gets a server of its own. */
export async function createTestDatabase(): Promise<TestDatabase> {
  const socketPath = process.env[SHARED_SERVER_VARIABLE];
  if (!socketPath) {
    const { url, stop } = await startTestServer();
    return { url, drop: stop };
  }
  const serverUrl = await text(connect(socketPath));
  if (!serverUrl.startsWith("postgresql://")) throw new Error(serverUrl);
  const name = `test_${randomBytes(8).toString("hex")}`;
  await queryOnce(serverUrl, `CREATE DATABASE ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return {
    url: url.href,
    async drop(): Promise<void> {
      await queryOnce(serverUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`);
    },
  };
}
