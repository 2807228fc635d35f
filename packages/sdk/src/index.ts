export * from "./api-error.ts";
export { ApprovalClosedError, type ApprovalContext, type ApprovalHandler } from "./approval-desk.ts";
export * from "./client.ts";
export * from "./follow.ts";
export { type ClientOptions, type CreateOptions, newIdempotencyKey } from "./http.ts";
export { allItems } from "./pages.ts";
export type { ConnectionListener, ConnectionState, Following } from "./socket.ts";
export { endedStreams, streamSlot } from "./streams.ts";
export type { EventsOptions, LiveEvent } from "./task-events.ts";
