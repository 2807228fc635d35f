import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { fenceConnection } from "../../src/task/fenced-connection.ts";

async function openPair(confirmHeld: () => Promise<void>) {
  const server = createServer({ allowHalfOpen: true });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const fenced = fenceConnection(connect((server.address() as AddressInfo).port, "127.0.0.1"), confirmHeld);
  const [far] = (await once(server, "connection")) as [Socket];
  return { fenced, far };
}

test("while the lease is held, every byte goes both ways, also after one side has ended", async () => {
  const { fenced, far } = await openPair(async () => {});
  const bytes = randomBytes(8 * 1024 * 1024);
  far.pipe(far);
  fenced.end(bytes);
  expect((await buffer(fenced)).equals(bytes)).toBe(true);
});

test("nothing is sent once the lease is lost, and the connection ends", async () => {
  let isHeld = true;
  const { fenced, far } = await openPair(() =>
    isHeld ? Promise.resolve() : Promise.reject(new Error("Lost")),
  );
  await new Promise((sent) => fenced.write("early", sent));
  isHeld = false;
  fenced.write("late");
  expect(await once(fenced, "error")).toEqual([new Error("Lost")]);
  expect(String(await buffer(far))).toBe("early");
});

test("a reset from the far side is an error, and no orderly end", async () => {
  const { fenced, far } = await openPair(async () => {});
  far.resetAndDestroy();
  await expect(buffer(fenced)).rejects.toMatchObject({ code: "ECONNRESET" });
});
