import { execFileSync } from "node:child_process";
import { mkdir, readdir, readFile, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { canRunMicrovm } from "@nightjar/testing/microvm-image";
import { describe, expect, test } from "vitest";
import { buildMicrovmImage } from "../src/microvm/build/image.ts";
import { prepareKernel } from "../src/microvm/build/kernel.ts";
import { adaptRoot } from "../src/microvm/build/root.ts";
import { tempFolder } from "./support.ts";

const PROGRAMS = ["bash", "du", "env", "git", "mkfifo", "node", "rg", "setpriv"];
const ROOT = Object.fromEntries(PROGRAMS.map((name) => [`usr/bin/${name}`, name]));
const MODULES = "lib/modules/6.10.0";
const KERNEL = {
  "boot/vmlinuz-6.9.0": "older",
  "lib/modules/6.9.0/modules.builtin": "",
  "boot/vmlinuz-6.10.0": "newest",
  [`${MODULES}/modules.builtin`]: "kernel/fs/ext4/ext4.ko\nkernel/drivers/char/virtio_console.ko\n",
  [`${MODULES}/kernel/virtio_mmio.ko`]: "\0depends=virtio-ring\0",
  [`${MODULES}/kernel/virtio-ring.ko`]: "\0depends=\0",
  [`${MODULES}/kernel/block/virtio_blk.ko.gz`]: gzipSync("\0depends=virtio_ring\0unpacked"),
};

async function treeOf(files: Record<string, string | Buffer>): Promise<string> {
  const root = await tempFolder();
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, name)), { recursive: true });
    await writeFile(join(root, name), content);
  }
  return root;
}

describe.runIf(canRunMicrovm())("building a microVM's image", () => {
  test("takes the newest kernel, and its modules unpacked and in the order to load them", async () => {
    const build = { folder: await tempFolder(), report: () => {}, signal: undefined };
    const { kernel, initramfs } = await prepareKernel(await treeOf(KERNEL), build);
    expect(`${kernel}`).toBe("newest");
    const text = initramfs.toString("latin1");
    expect(text.match(/(?<=modules\/\d+-)\w+/g)).toEqual(["virtio_ring", "virtio_mmio", "virtio_blk"]);
    expect(text).toContain("\0depends=virtio_ring\0unpacked");
  });

  test("follows a root filesystem's links within it, and writes through none", async () => {
    const outside = await treeOf({ hosts: "the machine's" });
    const { "usr/bin/node": _, ...others } = ROOT;
    const root = await treeOf({
      ...others,
      "opt/n/bin/node": "its own",
      "etc/passwd": "agent:x:0:0\nother:x:5:5",
    });
    await symlink("/opt/n/bin/node", join(root, "usr/bin/node"));
    await symlink(join(outside, "hosts"), join(root, "etc/hosts"));
    await symlink(outside, join(root, "tmp"));
    await adaptRoot(root, "/usr/bin");
    expect(await readFile(join(root, "opt/nightjar/bin/guest"), "utf8")).toBe("its own");
    expect(await readFile(join(root, "etc/passwd"), "utf8")).toMatch(/^other:x:5:5\nagent:x:10001:.*\n$/);

    const linked = await treeOf(ROOT);
    await symlink(outside, join(linked, "var"));
    await expect(adaptRoot(linked, "/usr/bin")).rejects.toThrow("/var must not be a link");
    expect(await readdir(outside)).toEqual(["hosts"]);
    expect(await readFile(join(outside, "hosts"), "utf8")).toBe("the machine's");
  });

  test("takes a tar file, and a build that fails leaves the last image and other files alone", async () => {
    const folder = await treeOf({ "notes.txt": "mine" });
    const [rootfs, kernel] = [join(await tempFolder(), "root.tar.gz"), await treeOf(KERNEL)];
    execFileSync("tar", ["-czf", rootfs, "-C", await treeOf(ROOT), "."]);
    await buildMicrovmImage({ folder, rootfs, kernel });
    const built = await stat(join(folder, "root.ext4"));

    const notes = join(folder, "notes.txt");
    for (const [sources, message] of [
      [{ rootfs: await treeOf({ "usr/bin/bash": "" }) }, "lacks du, env, git, mkfifo, node, rg, setpriv."],
      [{ rootfs: notes }, "does not look like a tar archive"],
      [{ rootfs: `${rootfs}.missing` }, "does not exist"],
      [{ kernel: notes }, "dpkg-deb failed"],
      [{ kernel: await tempFolder() }, "has no kernel"],
    ] as const) {
      await expect(buildMicrovmImage({ folder, rootfs, kernel, ...sources })).rejects.toThrow(message);
    }
    expect((await readdir(folder)).sort()).toEqual([
      "image.json",
      "initramfs",
      "kernel",
      "notes.txt",
      "root.ext4",
    ]);
    expect((await stat(join(folder, "root.ext4"))).ino).toBe(built.ino);
  });
});
