import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { DOCKER_FOLDER } from "../src/docker/image-build.ts";
import { tagAmong } from "../src/docker/image-receipts.ts";
import { tempFolder } from "./support.ts";

test.each(["", "/lib64/ld-linux.so.2 => "])(
  "the loader is collected when ldd puts %j before it",
  async (start) => {
    const folder = await tempFolder();
    const lines = ["linux-vdso.so.1", `libc.so.6 => ${folder}/libc.so.6`, `${start}${folder}/ld-linux.so.2`];
    const listing = lines.map((line) => `\t${line} (0x00007f)`).join("\n");
    await writeFile(join(folder, "ldd"), `#!/bin/sh\necho '${listing}'`, { mode: 0o755 });
    for (const name of ["node", "rg", "libc.so.6", "ld-linux.so.2"])
      await writeFile(join(folder, name), name);
    const script = join(DOCKER_FOLDER, "guest/collect-runtime.sh");
    await execa("sh", [script, "out", "node", "rg"], {
      cwd: folder,
      env: { PATH: `${folder}:${process.env.PATH}` },
    });
    expect((await readdir(join(folder, "out"))).sort()).toEqual(["libc.so.6", "loader", "program", "rg"]);
    expect(await readFile(join(folder, "out/loader"), "utf8")).toBe("ld-linux.so.2");
  },
);

test.each([
  ["app", "app:latest"],
  ["library/app:1", "app:1"],
  ["localhost:5000/app", "localhost:5000/app:latest"],
  ["my-app", undefined],
  ["app:1@sha256:ab", undefined],
])("the name %s is the tag %s", (name, tag) => {
  expect(tagAmong(name, ["app:latest", "app:1", "localhost:5000/app:latest"])).toBe(tag);
});
