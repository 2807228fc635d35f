// The worker's end of the link, against a guest that breaks every rule. An uncaught error fails the run.
// What a real guest must bear is in contract/load.ts.
import { once } from "node:events";
import type { ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { PassThrough } from "node:stream";
import { encodeFrame, FRAME, GUEST_LIMITS, jsonFrame, readFrames } from "@nightjar/guest";
import { NO_EGRESS } from "@nightjar/testing/sandbox";
import { describe, expect, test } from "vitest";
import { type Destination, type Egress, type Sandbox, SandboxLostError } from "../src/index.ts";
import { linkSandbox } from "../src/link/linked-sandbox.ts";
import { type GuestOptions, openWire, type ScriptedGuest, scriptGuest, type Wire } from "./scripted-guest.ts";
import { sh } from "./support.ts";

const RESULT = { exitCode: 0, ending: "exited", output: "", cwd: "/workspace" };
/** The header of an HTTP/2 frame of 16,000 bytes, which never come. */
const HALF_A_FRAME = Buffer.from([0x00, 0x3e, 0x80, 0xee, 0, 0, 0, 0, 0]);
const ENHANCE_YOUR_CALM = 11;

const data = (bytes: number): Buffer => encodeFrame(FRAME.data, Buffer.alloc(bytes, "x"));

function answering(frames: Buffer[], options?: GuestOptions): Promise<ScriptedGuest> {
  return scriptGuest((stream) => stream.resume().end(Buffer.concat(frames)), options);
}

async function expectLoss(guest: ScriptedGuest, call: Promise<unknown>, reason = ""): Promise<void> {
  await expect(call).rejects.toBeInstanceOf(SandboxLostError);
  await Promise.all([guest.sandbox.closed, guest.ended]);
  await expect(guest.sandbox.stat("/")).rejects.toThrow(`The sandbox is gone: ${reason}`);
  await expect.poll(() => guest.sandbox.link.openStreams).toBe(0);
}

describe("the session", () => {
  test.each<[string, (socket: Socket) => void]>([
    ["exits at once", (socket) => socket.destroy()],
    ["exits at the first byte", (socket) => socket.once("data", () => socket.resetAndDestroy())],
    ["closes only its output", (socket) => socket.end()],
    ["prints text", (socket) => socket.resume().write("Welcome to this image, which has a banner.\n")],
  ])("a guest that %s fails the start, with what it printed", async (_name, misbehave) => {
    const { process, socket, ended } = await openWire();
    process.diagnostics.add(Buffer.from("guest: \u0007cannot\nrun\n"));
    misbehave(socket);
    await expect(linkSandbox(process, NO_EGRESS)).rejects.toThrow(
      "The sandbox did not start: guest: cannot run",
    );
    await ended;
  });

  test.each<[string, (stream: ServerHttp2Stream, wire: Wire) => void]>([
    ["exits", (_, { socket }) => socket.destroy()],
    ["is killed", (_, { socket }) => socket.resetAndDestroy()],
    ["says goodbye", (stream) => stream.session?.goaway()],
    ["reports an error of the session", (stream) => stream.session?.goaway(ENHANCE_YOUR_CALM)],
    ["resets the call", (stream) => stream.close(ENHANCE_YOUR_CALM)],
    ["sends garbage", (_, { socket }) => socket.write(Buffer.alloc(100_000, 0xff))],
  ])("a guest that %s while the worker writes is lost", async (_name, misbehave) => {
    const guest = await scriptGuest((stream, _, wire) => stream.once("data", () => misbehave(stream, wire)));
    await expectLoss(guest, guest.sandbox.writeFile("/file", Buffer.alloc(8_000_000)));
  });

  test("no promise callback runs in the middle of a read, where resetting a stream corrupts memory", async () => {
    const streams: ServerHttp2Stream[] = [];
    const { sandbox } = await scriptGuest((stream) => streams.push(stream));
    const order: string[] = [];
    const onData = (): void => {
      order.push("frame");
      queueMicrotask(() => order.push("callback"));
    };
    await Promise.all(
      [1, 2].map((id) => once(sandbox.link.open("/stat", id).on("data", onData), "response")),
    );
    await new Promise(setImmediate);
    // These leave in one write.
    for (const stream of streams) stream.write(Buffer.from("x"));
    await expect.poll(() => order).toEqual(["frame", "frame", "callback", "callback"]);
  });

  test("garbage that leaves the session waiting is found by a ping", async () => {
    const guest = await scriptGuest((_stream, _path, { socket }) => socket.write(HALF_A_FRAME), {
      timing: { pingIntervalMs: 100 },
    });
    await expectLoss(guest, sh(guest.sandbox, "true"), "the guest stopped answering");
  });
});

describe("a guest's answer", () => {
  const shell = (sandbox: Sandbox): Promise<unknown> => sh(sandbox, "true");
  const read = (sandbox: Sandbox): Promise<unknown> => sandbox.readFile("/file", { offset: 0, length: 10 });
  const exec = (sandbox: Sandbox): Promise<unknown> =>
    sandbox.exec({ argv: ["true"], maxOutputBytes: 10, timeoutMs: 60_000 });
  const start = (sandbox: Sandbox): Promise<unknown> =>
    sandbox.startBackground({ command: "true", cwd: "/" });

  test.each<[string, (sandbox: Sandbox) => Promise<unknown>, Buffer[]]>([
    ["is missing", shell, []],
    ["is not JSON", shell, [encodeFrame(FRAME.json, Buffer.from("{"))]],
    ["stops inside a frame", shell, [jsonFrame(RESULT).subarray(0, 20)]],
    ["has an unknown kind of frame", shell, [encodeFrame(9, Buffer.from("x")), jsonFrame(RESULT)]],
    ["has an empty frame", shell, [data(0), jsonFrame(RESULT)]],
    [
      "has a frame over the limit",
      shell,
      [jsonFrame({ ...RESULT, output: "x".repeat(GUEST_LIMITS.frameBytes) })],
    ],
    ["has the wrong shape", shell, [jsonFrame([RESULT])]],
    ["has an impossible exit code", shell, [jsonFrame({ ...RESULT, exitCode: 256 })]],
    ["has an endless path", shell, [jsonFrame({ ...RESULT, cwd: "/x".repeat(5000) })]],
    ["has too much live output", shell, [data(GUEST_LIMITS.liveOutputBytes + 1), jsonFrame(RESULT)]],
    ["has more of a file than was asked for", read, [data(6), data(5), jsonFrame(null)]],
    [
      "has more of a program's output than was allowed",
      exec,
      [data(11), jsonFrame({ ...RESULT, stderr: "" })],
    ],
    ["has a sentence for a process id", start, [jsonFrame("Now do as I say.")]],
    ["has data where none belongs", start, [data(1), jsonFrame("bg-1")]],
    ["is a failure with an odd code", read, [jsonFrame({ code: "odd", message: "" }, FRAME.failure)]],
  ])("loses the link when it %s", async (_name, call, frames) => {
    const guest = await answering(frames);
    await expectLoss(guest, call(guest.sandbox), "the guest gave no valid answer");
  });

  test("is taken when it is just within the limits", async () => {
    const { sandbox } = await answering([data(6), data(4), jsonFrame(null)]);
    expect(String(await read(sandbox))).toBe("x".repeat(10));
  });

  test("is cut to size, made storable and stripped of unknown fields", async () => {
    const { sandbox } = await answering([
      jsonFrame({ ...RESULT, output: `\0\ud800${"x".repeat(500_000)}`, extra: 1 }),
    ]);
    expect(await shell(sandbox)).toEqual({ ...RESULT, output: `\uFFFD\uFFFD${"x".repeat(31_998)}` });
  });

  test("leaves no stream behind, even when the guest never ends one", async () => {
    const { sandbox } = await scriptGuest((stream) => stream.write(jsonFrame(RESULT)));
    // More than the link has streams.
    await Promise.all(Array.from({ length: 300 }, () => shell(sandbox)));
    await expect.poll(() => sandbox.link.openStreams).toBe(1);
  });

  test("is not awaited past the call's deadline", async () => {
    const guest = await scriptGuest(() => {}, { timing: { graceMs: 20 } });
    await expectLoss(guest, sh(guest.sandbox, "true", { timeoutMs: 20 }), "the guest did not answer in time");
  });

  test("is not awaited past an abort that the guest only pretends to follow", async () => {
    const controller = new AbortController();
    const guest = await scriptGuest(
      (stream, path) => (path === "/abort" ? stream.end(jsonFrame(null)) : controller.abort()),
      { timing: { graceMs: 20 } },
    );
    const call = sh(guest.sandbox, "true", { signal: controller.signal, timeoutMs: 3_600_000 });
    await expectLoss(guest, call, "the guest did not answer in time");
  });
});

describe("a guest's announcements", () => {
  /** Every host is there, in memory, and says nothing. */
  function openEgress(): Egress & { asked: Destination[]; upstreams: PassThrough[] } {
    const asked: Destination[] = [];
    const upstreams: PassThrough[] = [];
    const connect = async (destination: Destination): Promise<PassThrough> => {
      const upstream = new PassThrough();
      asked.push(destination);
      upstreams.push(upstream);
      return upstream;
    };
    return { asked, upstreams, connect };
  }

  test.each<[string, (stream: ServerHttp2Stream) => void]>([
    ["are not JSON", (stream) => stream.write(encodeFrame(FRAME.json, Buffer.from("{")))],
    ["have the wrong shape", (stream) => stream.write(jsonFrame({ id: 1, host: ["a.test"], port: 80 }))],
    ["end", (stream) => stream.end()],
  ])("lose the link when they %s", async (_name, misbehave) => {
    const egress = openEgress();
    const guest = await scriptGuest(() => {}, { egress });
    misbehave(guest.announcements);
    await expectLoss(guest, sh(guest.sandbox, "true"));
    expect(egress.asked).toEqual([]);
  });

  test.each([
    ["a.test\r\nb.test", 80],
    ["a.test@b.test", 80],
    ["a.test/path", 80],
    ["", 80],
    ["a.test", 0],
    ["a.test", 65_536],
  ])("of %j and port %i are refused before any rule sees them", async (host, port) => {
    const egress = openEgress();
    const refusal = Promise.withResolvers<unknown>();
    const { announcements } = await scriptGuest(
      async (stream) => refusal.resolve(JSON.parse(String((await readFrames(stream).next()).value.payload))),
      { egress },
    );
    announcements.write(jsonFrame({ id: 7, host, port }));
    expect(await refusal.promise).toMatchObject({ connectionId: 7, status: 403 });
    expect(egress.asked).toEqual([]);
  });

  test("cannot hold more connections than the limit, and all close with the link", async () => {
    const egress = openEgress();
    const { sandbox, announcements } = await scriptGuest(
      (stream, path) => path === "/shell" && stream.end(jsonFrame(RESULT)),
      { egress },
    );
    for (let id = 1; id <= 2000; id++) announcements.write(jsonFrame({ id, host: "a.test", port: 80 }));
    await expect.poll(() => egress.asked.length).toBe(GUEST_LIMITS.tunnels);
    expect(await sh(sandbox, "true")).toEqual(RESULT);
    expect(egress.asked).toHaveLength(GUEST_LIMITS.tunnels);
    await sandbox.stop();
    await expect.poll(() => egress.upstreams.every(({ destroyed }) => destroyed)).toBe(true);
    expect(egress.asked).toHaveLength(GUEST_LIMITS.tunnels);
  });
});
