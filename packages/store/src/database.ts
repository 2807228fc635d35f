import { hash } from "node:crypto";
import type { Page, PageQuery } from "@nightjar/protocol";
import { PrismaPg } from "@prisma/adapter-pg";
import type { Logger } from "pino";
import { Prisma, PrismaClient } from "../generated/client.ts";

export type Database = PrismaClient;
export type Transaction = Prisma.TransactionClient;

/** A process that freezes inside a transaction would otherwise keep its task's row locked for good. */
const IDLE_IN_TRANSACTION_MS = 8000;

const PREPARED_MARK = "/* prepared */";
/** Starts a statement that every step runs. Others are planned each time, for the values that they have. */
export const PREPARED = Prisma.raw(PREPARED_MARK);

/** The adapter sends and reads times without their zone. A URL's `options` replace any given beside it. */
function inUtc(databaseUrl: string): string {
  const url = new URL(databaseUrl);
  url.searchParams.set("options", `${url.searchParams.get("options") ?? ""} -c TimeZone=UTC`.trim());
  return url.href;
}

export function connectDatabase(databaseUrl: string, logger: Logger): Database {
  const onError = (error: Error): void => logger.debug({ err: error }, "a database connection broke");
  const adapter = new PrismaPg(
    {
      connectionString: inUtc(databaseUrl),
      max: 10,
      keepAlive: true,
      // By default the kernel takes two hours to notice a server that has vanished.
      keepAliveInitialDelayMillis: 10_000,
      connectionTimeoutMillis: 20_000,
      idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
    },
    {
      onPoolError: onError,
      onConnectionError: onError,
      statementNameGenerator: ({ sql }) => (sql.startsWith(PREPARED_MARK) ? hash("sha1", sql) : ""),
    },
  );
  return new PrismaClient({ adapter, transactionOptions: { maxWait: 20_000, timeout: 120_000 } });
}

/** Leases and deadlines go by the database's clock, since the machines' own may differ. */
export async function databaseTime(db: Transaction): Promise<Date> {
  const [row] = await db.$queryRaw<[{ now: Date }]>`SELECT clock_timestamp() AS now`;
  return row.now;
}

interface PageArguments {
  where: { id?: { lt: string } };
  orderBy: { id: "desc" };
  take: number;
}

/** Reads a page, newest first. Ids are UUIDv7, which sort by time. */
export async function readPage<Row extends { id: string }, Item>(
  { after, limit }: PageQuery,
  read: (page: PageArguments) => Promise<Row[]>,
  toItem: (row: Row) => Item,
): Promise<Page<Item>> {
  const rows = await read({
    where: after ? { id: { lt: after } } : {},
    orderBy: { id: "desc" },
    take: limit + 1,
  });
  const shown = rows.slice(0, limit);
  return { items: shown.map(toItem), next: rows.length > limit ? (shown.at(-1)?.id ?? null) : null };
}
