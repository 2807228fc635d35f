import { z } from "zod";

/** A request that would carry a secret and may change something. `path` has no query. */
export const GuardedRequest = z.object({ method: z.string(), path: z.string() });
export type GuardedRequest = z.infer<typeof GuardedRequest>;

export const RequestedHost = z.object({
  host: z.string(),
  port: z.int(),
  /** It resolves to a private or reserved address, so only an admin can allow it. */
  private: z.boolean(),
  /** Set when it is this one request that is asked for, and not the host. */
  request: GuardedRequest.optional(),
});
export type RequestedHost = z.infer<typeof RequestedHost>;

/** With all that a person must know before allowing it. */
export function hostInWords({ host, port, request, private: isPrivate }: RequestedHost): string {
  const place = request
    ? `${request.method} ${host}:${port}${request.path} (with a secret)`
    : `${host}:${port}`;
  return isPrivate ? `${place} (private)` : place;
}
