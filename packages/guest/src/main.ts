import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { joinStreams } from "./duplex.ts";
import { serveLink } from "./server.ts";

/** The link is the socket whose descriptor is the first argument, or else stdin and stdout. */
function openLink(descriptor: string | undefined): Duplex {
  if (descriptor !== undefined) return new Socket({ fd: Number(descriptor) });
  return joinStreams(new Socket({ fd: 0, writable: false }), new Socket({ fd: 1, readable: false }));
}

// The sandbox ends with the guest, and takes every command with it.
serveLink(openLink(process.argv[2])).on("close", () => process.exit(0));
