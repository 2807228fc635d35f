import { existsSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../deadline.ts";
import { type ArchiveEntry, packInitramfs } from "../cpio.ts";
import { run } from "../programs.ts";
import type { Build } from "./image.ts";

const KERNEL_PACKAGE = "linux-image-cloud-amd64";
/** Each is a module or built in. ext4 asks for its checksum only when it mounts. */
const DRIVERS = ["virtio_mmio", "virtio_blk", "virtio_console", "ext4"];
const OPTIONAL_DRIVERS = ["crc32c_generic"];
const UNPACKERS: Record<string, string[]> = { xz: ["xz", "-d"], zst: ["zstd", "-d"], gz: ["gzip", "-d"] };

export interface Kernel {
  version: string;
  kernel: Buffer;
  /** BusyBox, and the modules in the order to load them. */
  initramfs: Buffer;
}

/** `source` is a Debian package, or a folder laid out like one. Nothing is installed on this machine. */
export async function prepareKernel(source: string | undefined, build: Build): Promise<Kernel> {
  const tree = await kernelTree(source, build);
  const { version, file, modules } = await newestKernel(tree, source ?? KERNEL_PACKAGE);
  build.report(`Using Linux ${version}`);
  const entries: ArchiveEntry[] = [
    { type: "folder", name: "bin" },
    { type: "file", name: "bin/busybox", content: await staticBusybox(build), mode: 0o755 },
    { type: "folder", name: "modules" },
    ...[...(await readModules(modules, build))].map(
      ([name, content], index): ArchiveEntry => ({
        type: "file",
        name: `modules/${100 + index}-${name}.ko`,
        content,
      }),
    ),
  ];
  return { version, kernel: await readFile(file), initramfs: packInitramfs(entries) };
}

async function kernelTree(source: string | undefined, build: Build): Promise<string> {
  if (source !== undefined) return (await stat(source)).isDirectory() ? source : unpack(source, build);
  try {
    const depends = await run("apt-cache", ["depends", KERNEL_PACKAGE], build);
    const name = /Depends: (linux-image-\S+)/.exec(depends)?.[1];
    if (name === undefined) throw new Error("apt does not know it.");
    return await download(name, build);
  } catch (error) {
    throw new Error(
      `Cannot download Debian's ${KERNEL_PACKAGE}: ${messageOf(error)}\n` +
        "On Debian, run `apt-get update`. Elsewhere, give --kernel that package's file, or / for this machine's kernel.",
    );
  }
}

async function download(name: string, { folder, report, signal }: Build): Promise<string> {
  report(`Downloading ${name}`);
  const cwd = join(folder, name);
  await mkdir(cwd);
  await run("apt-get", ["download", name], { cwd, signal });
  const [file = ""] = await readdir(cwd);
  return unpack(join(cwd, file), { folder, report, signal });
}

async function unpack(file: string, build: Build): Promise<string> {
  const tree = join(build.folder, `${basename(file)}.unpacked`);
  await run("dpkg-deb", ["--extract", file, tree], build);
  return tree;
}

async function newestKernel(
  tree: string,
  source: string,
): Promise<{ version: string; file: string; modules: string }> {
  const parent = ["usr/lib/modules", "lib/modules"].map((path) => join(tree, path)).find(existsSync);
  const versions = parent ? await readdir(parent) : [];
  for (const version of versions.sort((a, b) => b.localeCompare(a, "en", { numeric: true }))) {
    const modules = join(parent ?? "", version);
    const file = [join(tree, "boot", `vmlinuz-${version}`), join(modules, "vmlinuz")].find(existsSync);
    if (file) return { version, file, modules };
  }
  throw new Error(`${source} has no kernel: it needs boot/vmlinuz-VERSION and lib/modules/VERSION.`);
}

/** By name, each after those that it depends on. */
async function readModules(folder: string, build: Build): Promise<Map<string, Buffer>> {
  const nameOf = (path: string): string =>
    basename(path)
      .replace(/\.ko.*/, "")
      .replaceAll("-", "_");
  const paths = await readdir(join(folder, "kernel"), { recursive: true }).catch(() => []);
  const files = new Map(
    paths.filter((path) => /\.ko(\.\w+)?$/.test(path)).map((path) => [nameOf(path), path]),
  );
  const builtIn = (await readFile(join(folder, "modules.builtin"), "utf8")).split("\n").map(nameOf);
  const modules = new Map<string, Buffer>();
  const add = async (name: string): Promise<void> => {
    if (modules.has(name) || builtIn.includes(name)) return;
    const path = files.get(name);
    if (path === undefined) throw new Error(`The kernel lacks the driver ${name}.`);
    const content = await readModule(join(folder, "kernel", path), build);
    const depends = /\0depends=([\w,-]+)\0/.exec(content.toString("latin1"))?.[1]?.split(",") ?? [];
    for (const dependency of depends) await add(nameOf(dependency));
    modules.set(name, content);
  };
  for (const name of [...OPTIONAL_DRIVERS.filter((driver) => files.has(driver)), ...DRIVERS]) await add(name);
  return modules;
}

async function readModule(path: string, { folder, signal }: Build): Promise<Buffer> {
  const [program, ...args] = UNPACKERS[path.replace(/.*\./, "")] ?? [];
  if (program === undefined) return readFile(path);
  const copy = join(folder, basename(path));
  await copyFile(path, copy);
  await run(program, [...args, copy], { signal });
  return readFile(copy.replace(/\.\w+$/, ""));
}

/** Installing Debian's static one would remove the ordinary one, which may be what this machine boots with. */
async function staticBusybox(build: Build): Promise<Buffer> {
  const readStatic = async (tree: string): Promise<Buffer | undefined> => {
    const path = ["usr/bin", "bin", "usr/sbin"].map((bin) => join(tree, bin, "busybox")).find(existsSync);
    const content = path === undefined ? undefined : await readFile(path);
    // A dynamic program names its loader near its start.
    return content?.subarray(0, 4096).includes("/ld-") ? undefined : content;
  };
  const busybox =
    (await readStatic("/")) ?? (await download("busybox-static", build).then(readStatic, () => undefined));
  if (busybox) return busybox;
  throw new Error(
    "There is no static BusyBox, and apt could not download one. Install busybox-static, or on Fedora busybox.",
  );
}
