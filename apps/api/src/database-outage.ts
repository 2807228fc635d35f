import type { Store } from "@nightjar/store";
import pTimeout from "p-timeout";

export const DATABASE_DOWN = "The database cannot be reached.";
const ANSWER_MS = 5000;

/** Prisma's codes for a connection that is lost or not to be had, and Postgres's for going down or coming up. */
const OUTAGE_CODE = /^(P1001|P1002|P1008|P1017|P2024|P2028|P2037|57P0[123]|08\w{3})$/;
/** node-postgres gives these no code. */
const OUTAGE_MESSAGE = /Connection terminated|not queryable|timeout exceeded when trying to connect/;

export function withinDatabaseDeadline<Result>(query: Promise<Result>): Promise<Result> {
  return pTimeout(query, { milliseconds: ANSWER_MS });
}

function tellsOfOutage(error: unknown): boolean {
  if (typeof error !== "object" || error === null) return false;
  const { code, originalCode, message, cause, meta } = error as Record<string, unknown>;
  return (
    [code, originalCode].some((value) => OUTAGE_CODE.test(String(value))) ||
    OUTAGE_MESSAGE.test(String(message)) ||
    tellsOfOutage(cause) ||
    tellsOfOutage((meta as { driverAdapterError?: unknown } | undefined)?.driverAdapterError)
  );
}

/** The error may tell of an outage that is over, or hide one that is not. */
export async function isDatabaseOutage(error: unknown, { db }: Store): Promise<boolean> {
  if (tellsOfOutage(error)) return true;
  return withinDatabaseDeadline(Promise.resolve(db.$queryRaw`SELECT 1`)).then(
    () => false,
    () => true,
  );
}
