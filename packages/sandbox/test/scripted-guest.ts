import { once } from "node:events";
import { performServerHandshake, type ServerHttp2Session, type ServerHttp2Stream } from "node:http2";
import { connect, createServer, type Socket } from "node:net";
import { ANNOUNCEMENTS_PATH, joinStreams, jsonFrame, SESSION_OPTIONS } from "@nightjar/guest";
import { NO_EGRESS } from "@nightjar/testing/sandbox";
import { onTestFinished } from "vitest";
import type { Egress } from "../src/index.ts";
import type { LinkTiming } from "../src/link/link.ts";
import {
  Diagnostics,
  type GuestProcess,
  type LinkedSandbox,
  linkSandbox,
} from "../src/link/linked-sandbox.ts";
import { serve } from "./support.ts";

/** So patient that no test can pass by running into a deadline that it did not ask for. */
const PATIENT: LinkTiming = { pingIntervalMs: 3_600_000, graceMs: 3_600_000 };

export interface Wire {
  process: GuestProcess;
  /** The guest's end. */
  socket: Socket;
  /** Resolves when the worker has had the driver end the sandbox. */
  ended: Promise<void>;
}

export async function openWire(): Promise<Wire> {
  const server = createServer({ noDelay: true });
  const { port } = await serve(server);
  const near = connect({ host: "127.0.0.1", port, noDelay: true });
  const [[socket]] = await Promise.all([once(server, "connection"), once(near, "connect")]);
  const ended = Promise.withResolvers<void>();
  const end = async (): Promise<void> => ended.resolve();
  const process = { transport: { input: near, output: near }, diagnostics: new Diagnostics(), end };
  return { process, socket, ended: ended.promise };
}

export interface ScriptedGuest extends Wire {
  sandbox: LinkedSandbox;
  session: ServerHttp2Session;
  announcements: ServerHttp2Stream;
}

export interface GuestOptions {
  timing?: Partial<LinkTiming>;
  egress?: Egress;
}

/** A guest that starts as an honest one does, and then gives every stream to `script`. */
export async function scriptGuest(
  script: (stream: ServerHttp2Stream, path: string, wire: Wire) => void,
  { timing, egress = NO_EGRESS }: GuestOptions = {},
): Promise<ScriptedGuest> {
  const wire = await openWire();
  const session = performServerHandshake(joinStreams(wire.socket, wire.socket), SESSION_OPTIONS);
  const announcements = Promise.withResolvers<ServerHttp2Stream>();
  session.on("error", () => {});
  session.on("stream", (stream, { ":path": path = "" }) => {
    stream.on("error", () => {});
    if (stream.closed || stream.destroyed) return;
    stream.respond({ ":status": 200 });
    if (path === ANNOUNCEMENTS_PATH) announcements.resolve(stream);
    else if (path === "/configure") stream.resume().end(jsonFrame(null));
    else script(stream, path, wire);
  });
  const sandbox = await linkSandbox(wire.process, egress, { ...PATIENT, ...timing });
  onTestFinished(() => sandbox.stop());
  return { ...wire, sandbox, session, announcements: await announcements.promise };
}
