import { ApiError, NightjarClient } from "@nightjar/sdk";

// Pages are also rendered once at build time, where there is no location and nothing is fetched.
export const api = new NightjarClient({ baseUrl: globalThis.location?.origin ?? "" });

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

export function wasRefused(error: unknown): boolean {
  return error instanceof ApiError && error.status < 500;
}
