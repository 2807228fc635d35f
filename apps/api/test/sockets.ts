import {
  type ClientMessages,
  type LiveChunk,
  type ServerMessages,
  SOCKET_PATH,
  type SubscriptionReply,
  type Task,
} from "@nightjar/protocol";
import { io, type Socket } from "socket.io-client";
import { onTestFinished } from "vitest";
import { type Headers, TOKEN } from "./harness.ts";

/** Keeps all that it is sent, so that a repeat or a gap shows. */
export interface Watcher {
  socket: Socket<ServerMessages, ClientMessages>;
  seqs: number[];
  batchSizes: number[];
  chunks: LiveChunk[];
  tasks: Task[];
  text(): string;
  subscribe(taskId: string, after?: number): Promise<SubscriptionReply>;
}

export function upTo(last: number, first = 1): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

export async function watch(
  { url }: { url: string },
  credentials: { token?: unknown; headers?: Headers } = { token: TOKEN },
): Promise<Watcher> {
  const socket: Watcher["socket"] = io(url, {
    path: SOCKET_PATH,
    transports: ["websocket"],
    forceNew: true,
    reconnection: false,
    auth: { token: credentials.token },
    extraHeaders: credentials.headers,
  });
  onTestFinished(() => void socket.disconnect());
  const watcher: Watcher = {
    ...{ socket, seqs: [], batchSizes: [], chunks: [], tasks: [] },
    text: () => watcher.chunks.map(({ text }) => text).join(""),
    subscribe: (taskId, after = 0) => socket.emitWithAck("subscribe", { taskId, after }),
  };
  socket.on("events", (_taskId, events) => {
    watcher.seqs.push(...events.map(({ seq }) => seq));
    watcher.batchSizes.push(events.length);
  });
  socket.on("live", (chunk) => watcher.chunks.push(chunk)).on("task", (task) => watcher.tasks.push(task));
  await new Promise<void>((resolve, reject) => socket.on("connect", resolve).on("connect_error", reject));
  return watcher;
}
