export * from "./api-error.ts";
export * from "./client.ts";
export * from "./follow.ts";
export { type ClientOptions, type CreateOptions, newIdempotencyKey } from "./http.ts";
export type { ConnectionListener, ConnectionState, Following } from "./socket.ts";
export { endedStreams, streamSlot } from "./streams.ts";
