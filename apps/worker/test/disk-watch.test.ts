import { type Sandbox, SandboxLostError } from "@nightjar/sandbox";
import { expect, test, vi } from "vitest";
import { watchDisk } from "../src/task/disk-watch.ts";

test.for([
  ["goes on after a measurement fails", new Error("spawn EAGAIN"), 20],
  ["ends with its sandbox", new SandboxLostError("Gone."), null],
] as const)("the watch on a disk %s", async ([, error, usedMb]) => {
  const exec = vi
    .fn()
    .mockRejectedValueOnce(error)
    .mockResolvedValue({ stdout: Buffer.from("20\ttotal\n") });
  expect(await watchDisk({ exec } as unknown as Sandbox, 10, new AbortController().signal, 1)).toBe(usedMb);
});
