import { withDeadline } from "../deadline.ts";

const REQUEST_TIMEOUT_MS = 120_000;

/** An engine that hangs must not hang its worker. */
export function ask<Value>(request: Promise<Value>, ms: number = REQUEST_TIMEOUT_MS): Promise<Value> {
  return withDeadline(request, { ms, what: "An answer from the Docker engine" });
}

/** For `catch`: lets these HTTP statuses pass as no result, and rethrows all else. */
export function unlessStatus(...statuses: number[]): (error: { statusCode?: number }) => undefined {
  return (error) => {
    if (!statuses.includes(error.statusCode ?? 0)) throw error;
    return undefined;
  };
}
