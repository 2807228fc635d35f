import { Socket } from "node:net";
import { joinStreams } from "./duplex.ts";
import { serveLink } from "./server.ts";
import { SESSION_WINDOW_BYTES } from "./wire.ts";

/**
 * Node's HTTP/2 does not read while it writes, so two ends that write at once would wait for each other.
 * The guest therefore takes in all that flow control lets the worker send.
 */
const READ_AHEAD_BYTES = 2 * SESSION_WINDOW_BYTES;

/** The link is the socket whose descriptor is the first argument, or else stdin and stdout. */
function openLink(descriptor: string | undefined): [input: Socket, output: Socket] {
  if (descriptor === undefined) {
    return [new Socket({ fd: 0, writable: false }), new Socket({ fd: 1, readable: false })];
  }
  const socket = new Socket({ fd: Number(descriptor) });
  return [socket, socket];
}

// The sandbox ends with the guest, and takes every command with it.
serveLink(joinStreams(...openLink(process.argv[2]), READ_AHEAD_BYTES)).on("close", () => process.exit(0));
