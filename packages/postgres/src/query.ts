import pg from "pg";
import { PostgresError } from "./errors.ts";

/** Runs one statement on a connection of its own. */
export async function queryOnce<Row extends pg.QueryResultRow>(url: string, sql: string): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 20_000 });
  await client.connect().catch((error: NodeJS.ErrnoException) => {
    throw new PostgresError(`Cannot connect to Postgres: ${error.message || error.code}`);
  });
  try {
    return (await client.query<Row>(sql)).rows;
  } finally {
    await client.end();
  }
}
