import { hash } from "node:crypto";
import { lfsPointer } from "@nightjar/testing/git-lfs-server";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parsePointer, splitFrames, withFrames } from "../src/lfs-format.ts";
import { sshAddressOf } from "../src/remote-url.ts";

test("content comes out of a stored pack as it went in, and a cut one is refused", () => {
  const pack = Buffer.from("PACK");
  const check = (files: Uint8Array[]): void => {
    const contents = files.map((file) => ({ oid: hash("sha256", file), bytes: Buffer.from(file) }));
    const stored = withFrames(contents, pack);
    expect(splitFrames(stored)).toEqual({ contents, rest: pack });
    if (files.length > 0)
      expect(() => splitFrames(stored.subarray(0, -pack.length - 1))).toThrow("does not match");
    for (const { oid, bytes } of contents) {
      expect(parsePointer(Buffer.from(lfsPointer(bytes)))).toEqual({ oid, size: bytes.length });
      expect(parsePointer(Buffer.concat([Buffer.from(lfsPointer(bytes)), bytes]))).toBeNull();
    }
  };
  fc.assert(fc.property(fc.array(fc.uint8Array({ minLength: 1 })), check), { seed: 1 });
});

test.each([
  ["git@forge.test:team/app.git", { login: "git@forge.test", port: "", path: "team/app.git" }],
  ["ssh://git@[::1]:2222/my%20app", { login: "git@::1", port: "2222", path: "/my app" }],
])("%s is taken apart for git-lfs-authenticate", (url, parts) => {
  expect(sshAddressOf(url)).toEqual(parts);
});
