import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildMicrovmImage } from "@nightjar/sandbox/microvm-image";
import { rgPath } from "@vscode/ripgrep";
import { execa } from "execa";
import which from "which";
import { layOutImage } from "./docker-engine-image.ts";
import { requires } from "./requirements.ts";

const REPO = fileURLToPath(new URL("../../../", import.meta.url));
const CACHE = join(REPO, "node_modules/.cache/nightjar-microvm");
const BUILDER = join(REPO, "packages/sandbox/src/microvm/build");
const LAYOUT = ["microvm-image.ts", "docker-engine-image.ts"].map((name) => join(import.meta.dirname, name));
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

/** For `describe.runIf`. Says why when the answer is no. */
export function canRunMicrovm(): boolean {
  if (process.arch !== "x64") {
    process.stderr.write(`Skipping the microVM's tests: QEMU has no microvm machine for ${process.arch}.\n`);
    return false;
  }
  const programs = ["qemu-system-x86_64", "mke2fs", "setpriv", "apt-get"];
  const hasAll = programs.every((name) => which.sync(name, { path: PATH, nothrow: true }));
  return requires("QEMU, mke2fs, and Debian's apt to download a kernel", hasAll);
}

/** The value for NIGHTJAR_MICROVM_IMAGE: bash and the common tools, Node, npm, git, curl and ripgrep. */
export async function testMicrovmImage(): Promise<string> {
  const sources = [...(await readdir(BUILDER)).map((name) => join(BUILDER, name)), ...LAYOUT];
  const texts = await Promise.all(sources.map((path) => readFile(path, "utf8")));
  const image = join(CACHE, hash("sha256", [process.version, ...texts].join()).slice(0, 16));
  if (existsSync(image)) return image;

  await mkdir(CACHE, { recursive: true });
  const draft = await mkdtemp(join(CACHE, "draft-"));
  try {
    const [rootfs, folder] = [join(draft, "rootfs"), join(draft, "image")];
    await layOutMicrovmRoot(rootfs);
    await buildMicrovmImage({ folder, rootfs });
    await rename(folder, image);
  } catch (error) {
    // Another test file may have been faster.
    if (!existsSync(image)) throw error;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return image;
}

async function layOutMicrovmRoot(root: string): Promise<void> {
  await layOutImage(root);
  const setpriv = await which("setpriv");
  const libraries = (await execa("ldd", [setpriv])).stdout.match(/(?<==> )\/\S+/g) ?? [];
  await copyFile(rgPath, join(root, "usr/bin/rg"));
  await copyFile(setpriv, join(root, "usr/bin/setpriv"));
  await execa("cp", ["--dereference", "--parents", ...libraries, root]);
}
