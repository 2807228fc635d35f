import * as fc from "fast-check";
import { expect, test } from "vitest";
import { encodeFrame, readFrames } from "../src/frames.ts";

test("frames come out as they went in, however their bytes are cut up", async () => {
  const frame = fc.record({ kind: fc.nat(255), payload: fc.uint8Array().map((bytes) => Buffer.from(bytes)) });
  const property = fc.asyncProperty(fc.array(frame), fc.array(fc.nat(200)), async (frames, cuts) => {
    const bytes = Buffer.concat(frames.map(({ kind, payload }) => encodeFrame(kind, payload)));
    const starts = [0, ...cuts.sort((a, b) => a - b)];
    const chunks = starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
    expect(await Array.fromAsync(readFrames(chunks))).toEqual(frames);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a frame over the limit is refused by its header alone", async () => {
  const header = encodeFrame(1, Buffer.alloc(11)).subarray(0, 8);
  await expect(Array.fromAsync(readFrames([header], 10))).rejects.toThrow("11 bytes is too long");
});
