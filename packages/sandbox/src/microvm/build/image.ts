import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { removeTree } from "../../remove-tree.ts";
import { checkMachine, IMAGE_FILES, IMAGE_FORMAT, type Manifest } from "../image.ts";
import { run } from "../programs.ts";
import { prepareKernel } from "./kernel.ts";
import { adaptRoot, writeRootDisk } from "./root.ts";
import { exportRoot, unpackRoot } from "./root-source.ts";

export { microvmImageFolder } from "../image.ts";

export interface MicrovmImageOptions {
  /** Where the image goes. */
  folder: string;
  /** A folder or a tar file. Without it, the root filesystem is that of `dockerImage`. */
  rootfs?: string;
  /** Null is the default sandbox image. */
  dockerImage?: string | null;
  /** A Debian package, or a folder laid out like one. Without it, Debian's cloud kernel is downloaded. */
  kernel?: string;
  onProgress?: (message: string) => void;
  signal?: AbortSignal;
}

export interface Build {
  /** For work in progress. It is removed at the end. */
  folder: string;
  report(message: string): void;
  signal: AbortSignal | undefined;
}

/** An image that is there stays until the new one is whole, and VMs that run from it go on. */
export async function buildMicrovmImage(options: MicrovmImageOptions): Promise<void> {
  const { rootfs, dockerImage = null, onProgress: report = () => {}, signal } = options;
  checkMachine();
  for (const path of [rootfs, options.kernel]) {
    if (path !== undefined && !existsSync(path)) throw new Error(`${path} does not exist.`);
  }
  await run("mke2fs", ["-V"]);
  await mkdir(options.folder, { recursive: true });
  const folder = await mkdtemp(resolve(options.folder, "draft-"));
  const build = { folder, report, signal };
  try {
    const { root, variables } = await (rootfs ? unpackRoot(rootfs, build) : exportRoot(dockerImage, build));
    await adaptRoot(
      root,
      variables.findLast((variable) => variable.startsWith("PATH="))?.slice("PATH=".length) ?? "",
    );
    const { version, kernel, initramfs } = await prepareKernel(options.kernel, build);
    report("Writing the root filesystem");
    await writeRootDisk(root, join(folder, IMAGE_FILES.root), build);
    const manifest: Manifest = { format: IMAGE_FORMAT, kernelVersion: version, variables };
    await writeFile(join(folder, IMAGE_FILES.kernel), kernel);
    await writeFile(join(folder, IMAGE_FILES.initramfs), initramfs);
    await writeFile(join(folder, IMAGE_FILES.manifest), `${JSON.stringify(manifest, null, 2)}\n`);
    for (const name of Object.values(IMAGE_FILES)) {
      // QEMU may run as another user.
      await chmod(join(folder, name), 0o644);
      await rename(join(folder, name), join(options.folder, name));
    }
  } finally {
    await removeTree(folder);
  }
}
